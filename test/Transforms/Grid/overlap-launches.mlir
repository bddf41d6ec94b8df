// RUN: tile-opt %s --tile-overlap-launches --tile-overlap-launches --remarks-filter-passed=tile 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=REMARK < %t
// RUN: tile-opt %s --tile-specialize=target=sm_80 --tile-overlap-launches | not grep await_launch

// REMARK: remark: [Passed] overlap-launches
// CHECK: tile.launch (
// CHECK-NEXT: tile.await_launch
// CHECK-NEXT: tile.load
func.func @first(%T: memref<?xf32>, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %v = tile.load %T[%x] : memref<?xf32>
  }
  return
}
