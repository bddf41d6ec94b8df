// RUN: tile-opt %s --tile-overlap-launches --tile-overlap-launches --remarks-filter-passed=tile 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=REMARK < %t
// RUN: tile-opt %s --tile-specialize=target=sm_80 --tile-overlap-launches | not grep await_launch

// REMARK: remark: [Passed] overlap-launches
// CHECK: tile.launch (
// CHECK-NEXT: tile.await_launch
// CHECK-NEXT: tile.load
func.func @first(%T: memref<?xf32>) {
  %n = arith.constant 1024 : index
  tile.launch (%x) in (%n) threads(128) {
    %v = tile.load %T[%x] : memref<?xf32>
  }
  return
}

// Many blocks that do little are bound by the rate at which they start.
// CHECK-LABEL: @light
// CHECK-NOT: tile.await_launch
// CHECK-LABEL: @heavy
// CHECK: tile.await_launch
func.func @light(%T: memref<?xf32>, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %f = tile.fragment : !tile.fragment<1024xf32>
    tile.copy %T[%x] to %f : memref<?xf32> to !tile.fragment<1024xf32>
  }
  return
}

func.func @heavy(%T: memref<?xf32>, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %f = tile.fragment : !tile.fragment<2048xf32>
    tile.copy %T[%x] to %f : memref<?xf32> to !tile.fragment<2048xf32>
  }
  return
}

// With a dependent launch, each load would wait for the store before it.
// CHECK-LABEL: @loads_behind_stores
// CHECK-NOT: tile.await_launch
func.func @loads_behind_stores(%X: memref<?xf32>, %Y: memref<?xf32>, %n: index) {
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%c1) threads(128) {
    scf.for %k = %c1 to %n step %c1 {
      %v = tile.load %X[%k] : memref<?xf32>
      tile.store %v, %Y[%k] : memref<?xf32>
    }
  }
  return
}
