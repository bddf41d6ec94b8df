// RUN: tile-translate %s --tile-to-ptx | FileCheck %s --implicit-check-not=min.NaN --implicit-check-not=cvt.rn.sat
// RUN: tile-translate %s --tile-to-ptx --target=sm_80 | FileCheck %s --check-prefix=AMPERE

// A thread's 16 elements take 8 instructions each way, and need no clamp.
// CHECK-COUNT-8: cvt.rn.f16x2.e5m2x2
// CHECK-COUNT-8: cvt.rn.satfinite.e4m3x2.f32
// AMPERE-NOT: {{e4m3|e5m2}}
func.func @convert(%X: memref<2048xf8E5M2>, %Y: memref<2048xf8E4M3FN>) {
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%c1) threads(128) {
    tile.parallel (%i) in (2048) {
      %narrow = tile.load %X[%i] : memref<2048xf8E5M2>
      %wide = arith.extf %narrow : f8E5M2 to f32
      %twice = arith.addf %wide, %wide : f32
      %other = arith.truncf %twice : f32 to f8E4M3FN
      tile.store %other, %Y[%i] : memref<2048xf8E4M3FN>
    }
  }
  return
}
