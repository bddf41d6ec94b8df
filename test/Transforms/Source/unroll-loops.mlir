// RUN: tile-opt %s --tile-unroll-loops | FileCheck %s

!T = memref<?x?xf32>
!f = !tile.fragment<2x128xf32>

// CHECK-LABEL: @rows_of_a_fragment
// CHECK-NOT: scf.for
// CHECK: tile.store %{{.*}}[%c0, %{{.*}}]
// CHECK: tile.store %{{.*}}[%c1, %{{.*}}]
func.func @rows_of_a_fragment(%n: index, %v: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  tile.launch (%x) in (%n) threads(128) {
    %f = tile.fragment : !f
    scf.for %k = %c0 to %c2 step %c1 {
      tile.parallel (%j) in (128) {
        tile.store %v, %f[%k, %j] : !f
      }
    }
  }
  return
}

// Four iterations fill a vector, and a second loop runs those that are left.
// CHECK-LABEL: @walk_along_a_row
// CHECK: scf.for
// CHECK-COUNT-4: tile.store
// CHECK-NEXT: }
// CHECK: scf.for
// CHECK-NEXT: tile.store
// CHECK-NEXT: }
func.func @walk_along_a_row(%T: !T, %n: index, %v: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%n) threads(128) {
    tile.parallel (%i) in (128) {
      scf.for %k = %c0 to %n step %c1 {
        tile.store %v, %T[%i, %k] : !T
      }
    }
  }
  return
}

// CHECK-LABEL: @walk_down_a_column
// CHECK: scf.for
// CHECK-NEXT: tile.store
// CHECK-NOT: tile.store
func.func @walk_down_a_column(%T: !T, %n: index, %v: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%n) threads(128) {
    tile.parallel (%i) in (128) {
      scf.for %k = %c0 to %n step %c1 {
        tile.store %v, %T[%k, %i] : !T
      }
    }
  }
  return
}

// A long loop that does little is unrolled too, or the array would need local memory.
// CHECK-LABEL: @long_clearing
// CHECK-NOT: scf.for
// CHECK-COUNT-96: tile.store
func.func @long_clearing(%n: index, %v: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c96 = arith.constant 96 : index
  tile.launch (%x) in (%n) threads(128) {
    %f = tile.fragment : !tile.fragment<128x96xf32>
    tile.parallel (%j) in (128) {
      scf.for %k = %c0 to %c96 step %c1 {
        tile.store %v, %f[%j, %k] : !tile.fragment<128x96xf32>
      }
    }
  }
  return
}
