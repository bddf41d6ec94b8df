// RUN: tile-opt %s --tile-infer-layouts --mlir-print-local-scope | FileCheck %s

!T = memref<64x64xf16>
!s = !tile.shared<64x64xf16>

// A lane stores eight neighbours, so the lanes read rows that are eight apart.
// CHECK-LABEL: @transpose
// CHECK: tile.shared : {{.*}}[64:d1*1, 8:d0*8, 8:d0*1], swizzle = 128
// CHECK: tile.copy {{.*}} disable_tma
func.func @transpose(%X: !T {tile.alignment = 16}, %Y: !T {tile.alignment = 16}, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %s = tile.shared : !s
    tile.copy %X[%x, %x] to %s : !T to !s
    tile.parallel (%j, %i) in (64, 64) {
      %v = tile.load %s[%i, %j] : !s
      tile.store %v, %Y[%j, %i] : !T
    }
  }
  return
}

// CHECK-LABEL: @along_rows
// CHECK: tile.shared : {{.*}}[64:d1*1, 64:d0*1], swizzle = 128
// CHECK-NOT: disable_tma
func.func @along_rows(%X: !T {tile.alignment = 16}, %Y: !T {tile.alignment = 16}, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %s = tile.shared : !s
    tile.copy %X[%x, %x] to %s : !T to !s
    tile.parallel (%i, %j) in (64, 64) {
      %v = tile.load %s[%i, %j] : !s
      tile.store %v, %Y[%i, %j] : !T
    }
  }
  return
}
