// RUN: tile-opt %s --tile-collapse-loops | FileCheck %s

!T = memref<?x32xf32>
!t = !tile.shared<128xf32>

// CHECK-LABEL: @pages
// CHECK-NOT: scf.for
// CHECK: tile.parallel (%[[PAGE:.*]], %[[I:.*]]) in (4, 32)
// CHECK: tile.load %arg0[%[[PAGE]], %[[I]]]
func.func @pages(%T: !T, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %count = arith.constant 4 : index
  %stride = arith.constant 32 : index
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    scf.for %page = %c0 to %count step %c1 {
      %first = arith.muli %page, %stride : index
      tile.parallel (%i) in (32) {
        %v = tile.load %T[%page, %i] : !T
        %at = arith.addi %first, %i : index
        tile.store %v, %a[%at] : !t
      }
    }
  }
  return
}

// A later part overwrites an earlier one, so their order matters.
// CHECK-LABEL: @overlapping
// CHECK: scf.for
// CHECK: tile.parallel (%{{[a-z0-9]*}}) in (32)
func.func @overlapping(%T: !T, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %count = arith.constant 4 : index
  %stride = arith.constant 16 : index
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    scf.for %page = %c0 to %count step %c1 {
      %first = arith.muli %page, %stride : index
      tile.parallel (%i) in (32) {
        %v = tile.load %T[%page, %i] : !T
        %at = arith.addi %first, %i : index
        tile.store %v, %a[%at] : !t
      }
    }
  }
  return
}

// CHECK-LABEL: @half
// CHECK: scf.for
func.func @half(%T: !T, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %count = arith.constant 2 : index
  %stride = arith.constant 32 : index
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !t
    scf.for %page = %c0 to %count step %c1 {
      %first = arith.muli %page, %stride : index
      tile.parallel (%i) in (32) {
        %v = tile.load %T[%page, %i] : !T
        %at = arith.addi %first, %i : index
        tile.store %v, %a[%at] : !t
      }
    }
  }
  return
}
