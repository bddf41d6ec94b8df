// RUN: tile-opt %s --tile-emulate-warps | FileCheck %s --implicit-check-not=tile.shuffle \
// RUN:   --implicit-check-not=tile.ballot --implicit-check-not=tile.sync_warp

#own = #tile.fragment_layout<registers = [], threads = [64:d0*1]>

// CHECK-LABEL: @shuffle
// CHECK: %[[CELLS:.*]] = tile.fragment : !tile.fragment<64xi64>
// CHECK-NEXT: tile.threads (%[[T:.*]]) {
// CHECK: tile.store %{{.*}}, %[[CELLS]][%[[T]]]
// CHECK-NEXT: tile.sync_threads
// CHECK-NEXT: %[[FIRST:.*]] = arith.subi %[[T]]
// CHECK: %[[LANE:.*]] = arith.remui %arg1, %c32
// CHECK-NEXT: %[[SOURCE:.*]] = arith.addi %[[FIRST]], %[[LANE]]
// CHECK-NEXT: tile.load %[[CELLS]][%[[SOURCE]]]
// CHECK: tile.sync_threads
func.func @shuffle(%T: memref<64xf32>, %n: index) {
  tile.launch (%x) in (%n) threads(64) {
    tile.parallel (%t) in (64) layout(#own) {
      %own = tile.load %T[%t] : memref<64xf32>
      %other = tile.shuffle %own, %n : f32
    }
  }
  return
}

// Each thread reads the votes of its own warp.
// CHECK-LABEL: @ballot
// CHECK: tile.store
// CHECK-NEXT: tile.sync_threads
// CHECK: scf.for %{{.*}} to %c32
// CHECK: tile.load
// CHECK: arith.ori
// CHECK: tile.sync_threads
func.func @ballot(%n: index, %yes: i1) {
  tile.launch (%x) in (%n) threads(64) {
    tile.parallel (%t) in (64) layout(#own) {
      %lanes = tile.ballot %yes
    }
  }
  return
}

// The whole block must reach the barriers.
// CHECK-LABEL: @branch_of_one_warp
// CHECK: %[[IS_FIRST:.*]] = arith.cmpi ult
// CHECK: %[[ANY:.*]] = arith.cmpi ne
// CHECK-NEXT: scf.if %[[ANY]]
// CHECK-COUNT-2: tile.sync_threads
// CHECK-NEXT: scf.if %[[IS_FIRST]]
// CHECK-NEXT: tile.print
func.func @branch_of_one_warp(%n: index) {
  %c32 = arith.constant 32 : index
  tile.launch (%x) in (%n) threads(64) {
    tile.parallel (%t) in (64) layout(#own) {
      %is_first = arith.cmpi ult, %t, %c32 : index
      scf.if %is_first {
        tile.sync_warp
        tile.print "first" (%t : index)
      }
    }
  }
  return
}
