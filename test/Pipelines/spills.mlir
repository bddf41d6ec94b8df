// REQUIRES: ptxas
// RUN: tile-translate %s --tile-to-ptx | FileCheck %s
// RUN: tile-translate %s --tile-to-cubin -o %t 2>&1 | not grep spills

// Eight blocks leave each thread 64 registers, too few for its fragment. So the
// kernel is assembled again, and no remark tells of spills.
// CHECK: .minnctapersm 8
!rows = !tile.fragment<128x64xf32, #tile.fragment_layout<registers = [64:d1*1], threads = [128:d0*1]>>
func.func @square(%X: memref<128x64xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %blocks = arith.constant 1024 : index
  tile.launch (%x) in (%blocks) threads(128) {
    %f = tile.fragment : !rows
    tile.copy %X[%c0, %c0] to %f : memref<128x64xf32> to !rows
    scf.for %k = %c0 to %n step %c1 {
      tile.parallel (%i, %j) in (128, 64) {
        %v = tile.load %f[%i, %j] : !rows
        %w = arith.mulf %v, %v : f32
        tile.store %w, %f[%i, %j] : !rows
      }
    }
    tile.copy %f to %X[%c0, %c0] : !rows to memref<128x64xf32>
  }
  return
}
