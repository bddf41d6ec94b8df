// A bf16 in the upper half of a register needs only a mask, also under `abs`.

// RUN: tile-translate %s --tile-to-ptx --target=sm_90a | FileCheck %s --implicit-check-not=abs.bf16

// CHECK:       ld.global{{.*}}.v2.b32 {%[[FIRST:r[0-9]+]], %[[SECOND:r[0-9]+]]}
// CHECK-DAG:   and.b32 {{.*}}, %[[FIRST]], {{-65536|2147418112}};
// CHECK-DAG:   and.b32 {{.*}}, %[[SECOND]], {{-65536|2147418112}};
func.func @widen(%X: memref<128xbf16>, %Y: memref<128xf32>) {
  %c1 = arith.constant 1 : index
  tile.launch (%block) in (%c1) threads(32) {
    tile.parallel (%i) in (128) {
      %x = tile.load %X[%i] : memref<128xbf16>
      %size = math.absf %x : bf16
      %wide = arith.extf %size : bf16 to f32
      tile.store %wide, %Y[%i] : memref<128xf32>
    }
  }
  return
}
