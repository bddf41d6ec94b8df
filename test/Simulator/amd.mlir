// A barrier for shared memory does not order the accesses of a tensor.

// RUN: tile-opt %s --tile-annotate-arguments --tile-pipeline="from=gpu until=rocdl" --mlir-print-debuginfo \
// RUN:   | not tile-run - --device=sim 2>&1 | FileCheck %s
// RUN: sed 's/tile.barrier shared$/tile.barrier/' %s \
// RUN:   | tile-opt --tile-annotate-arguments --tile-pipeline="from=gpu until=rocdl" | tile-run - --device=sim

!T = memref<128xf32>
!t = !tile.fragment<128xf32, #tile.fragment_layout<registers = [], threads = [128:d0*1]>>

module attributes {tile.target = "gfx942"} {
  func.func @shift(%A: !T) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    tile.launch (%x) in (%c1) threads(128) {
      %t = tile.fragment : !t
      // CHECK: amd.mlir:[[@LINE+4]]:7: error: missing fence: thread {{[0-9]+}} writes global memory
      // CHECK: amd.mlir:[[@LINE+1]]:7: note: thread {{[0-9]+}} reads it here
      tile.copy %A[%c1] to %t : !T to !t
      tile.barrier shared
      tile.copy %t to %A[%c0] : !t to !T
    }
    return
  }
}
