// RUN: tile-opt %s --tile-select-gemms | FileCheck %s

!s = !tile.shared<128x128xf8E4M3FN>
!f = !tile.fragment<128x128xf32>

// A gemm of 8-bit floats whose accumulator is always zero needs no promotion.
// CHECK-LABEL: @cleared
// CHECK: tile.gemm {{.*}} transpose_b clear using
// CHECK: tile.gemm {{.*}} transpose_b using
func.func @cleared(%n: index) {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  tile.launch (%x) in (%n) threads(256) {
    %a = tile.shared : !s
    %step = tile.fragment : !f
    %sum = tile.fragment : !f
    tile.fill %step, %zero : !f
    tile.fill %sum, %zero : !f
    scf.for %k = %c1 to %n step %c1 {
      tile.gemm %a, %a into %step transpose_b : !s, !s into !f
      tile.gemm %a, %a into %sum transpose_b : !s, !s into !f
      tile.fill %step, %zero : !f
    }
  }
  return
}
