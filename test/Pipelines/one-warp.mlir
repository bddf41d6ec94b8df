// A block of one warp needs no barrier of the block, and reduces integers in one instruction.

// RUN: tile-translate %s --tile-to-ptx --target=sm_80 \
// RUN:   | FileCheck %s --implicit-check-not=bar.sync --implicit-check-not=shfl.sync.bfly

// CHECK: redux.sync.max.s32
// CHECK: bar.warp.sync
func.func @largest(%X: memref<32xi32>, %Y: memref<32xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  tile.launch (%block) in (%c1) threads(32) {
    %x = tile.fragment : !tile.fragment<32xi32>
    %top = tile.shared : !tile.shared<1xi32>
    tile.copy %X[%c0] to %x : memref<32xi32> to !tile.fragment<32xi32>
    tile.reduce max %x along 0 into %top clear : !tile.fragment<32xi32> into !tile.shared<1xi32>
    tile.parallel (%i) in (32) {
      %v = tile.load %top[%c0] : !tile.shared<1xi32>
      tile.store %v, %Y[%i] : memref<32xi32>
    }
  }
  return
}
