// RUN: tile-opt %s --tile-specialize --tile-pad-blocks | FileCheck %s

// The added threads take part in tile ops, but in no per-thread code or arrival.
// CHECK-LABEL: @part_of_a_warp
// CHECK: threads(64)
// CHECK: tile.arrive {{.*}} count %c40
// CHECK-NEXT: tile.threads (%[[T:.*]]) {
// CHECK: %[[IS_REAL:.*]] = arith.cmpi ult, %[[T]], %c40
// CHECK-NEXT: scf.if %[[IS_REAL]]
// CHECK-NEXT: %[[SIZE:.*]] = arith.constant 32 : index
// CHECK-NEXT: tile.print "size" (%[[SIZE]]
func.func @part_of_a_warp(%n: index) {
  tile.launch (%x) in (%n) threads(40) manual {
    %ready = tile.mbarriers [40]
    tile.arrive %ready[%x]
    tile.threads (%t) {
      %size = tile.warp_size
      tile.print "size" (%size : index)
    }
  }
  return
}
