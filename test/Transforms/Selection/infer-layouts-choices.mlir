// RUN: tile-opt %s --tile-infer-layouts --verify-diagnostics --mlir-print-local-scope | FileCheck %s

// 64 threads share a row with no remainder, where 256 would leave a quarter idle.
// CHECK-LABEL: @exact_rows
// CHECK: registers = [4:d1*1, 3:d1*256], threads = [64:d1*4, 4:d0*1]
func.func @exact_rows(%X: memref<4x768xf32> {tile.alignment = 16}, %n: index) {
  tile.launch (%x) in (%n) threads(256) {
    %f = tile.fragment : !tile.fragment<4x768xf32>
    tile.copy %X[%x, %x] to %f : memref<4x768xf32> to !tile.fragment<4x768xf32>
  }
  return
}

// With runs of 8, a thread would have padding, and the reshape would move data.
// CHECK-LABEL: @shorter_runs
// CHECK: !tile.fragment<1536xf32, #tile.fragment_layout<registers = [2:d0*1, 3:d0*512], threads = [256:d0*2]>>
func.func @shorter_runs(%X: memref<1536xf32> {tile.alignment = 16}, %n: index) {
  %c0 = arith.constant 0 : index
  %c128 = arith.constant 128 : index
  tile.launch (%x) in (%n) threads(256) {
    %flat = tile.fragment : !tile.fragment<1536xf32>
    %groups = tile.fragment : !tile.fragment<12x128xf32>
    tile.copy %X[%c0] to %flat : memref<1536xf32> to !tile.fragment<1536xf32>
    tile.parallel (%i, %j) in (12, 128) {
      %first = arith.muli %i, %c128 : index
      %at = arith.addi %first, %j : index
      %v = tile.load %flat[%at] : !tile.fragment<1536xf32>
      tile.store %v, %groups[%i, %j] : !tile.fragment<12x128xf32>
    }
  }
  return
}

// Neighbouring lanes read neighbouring rows of B, which lie in different banks.
// CHECK-LABEL: @scalar_gemm
// CHECK: !tile.fragment<64x128xf32, #tile.fragment_layout<registers = [8:d1*16, 8:d0*8], threads = [16:d1*1, 8:d0*1]>>
func.func @scalar_gemm(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !tile.shared<64x32xf32>
    %b = tile.shared : !tile.shared<128x32xf32>
    %sum = tile.fragment : !tile.fragment<64x128xf32>
    tile.gemm %a, %b into %sum transpose_b : !tile.shared<64x32xf32>, !tile.shared<128x32xf32> into !tile.fragment<64x128xf32>
  }
  return
}
