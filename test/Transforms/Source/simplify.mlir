// RUN: tile-opt %s --tile-simplify --allow-unregistered-dialect | FileCheck %s

// CHECK-LABEL: @launches
// CHECK:       %[[TWO:.*]] = arith.constant 2 : index
// CHECK:       vector.broadcast %[[TWO]]
// CHECK:       scf.if
// CHECK-NEXT:    "other.op"
// CHECK:       tile.launch (%[[X:.*]]) in (%[[TWO]])
// CHECK-NEXT:    %[[AT:.*]] = arith.muli %[[X]], %[[TWO]]
// CHECK-NEXT:    tile.load %arg0[%[[AT]]]
// CHECK-NEXT:    tile.store %{{.*}}, %arg1[%[[AT]]]
func.func @launches(%A: memref<?xf32>, %B: memref<?xf32>) {
  %c1 = arith.constant 1 : index
  %false = arith.constant false
  %two = arith.addi %c1, %c1 : index
  %dead = vector.broadcast %two : index to vector<4xindex>
  scf.if %false {
    "other.op"() : () -> ()
  }
  tile.launch (%x) in (%two) threads(32) {
    %c2 = arith.constant 2 : index
    %from = arith.muli %x, %two : index
    %to = arith.muli %x, %c2 : index
    %value = tile.load %A[%from] : memref<?xf32>
    tile.store %value, %B[%to] : memref<?xf32>
  }
  return
}

// CHECK-LABEL: @does_not
// CHECK:       arith.addi
func.func @does_not() -> index {
  %c1 = arith.constant 1 : index
  %two = arith.addi %c1, %c1 : index
  return %two : index
}

// A tensor leaves the loops and branches in which its address cannot change.
// CHECK-LABEL: @tensors
// CHECK:       scf.for
// CHECK-NEXT:    %[[ADDRESS:.*]] = tile.load
// CHECK-NEXT:    %[[NEXT:.*]] = arith.addi %[[ADDRESS]]
// CHECK-NEXT:    tile.tensor_at %[[NEXT]]
// CHECK-NEXT:    tile.parallel
// CHECK-NEXT:      scf.if
// CHECK-NEXT:        tile.store
func.func @tensors(%Table: memref<?xi64>, %offset: i64, %go: i1, %v: f32, %n: index) {
  tile.launch (%x) in (%n) threads(32) {
    scf.for %k = %x to %n step %n {
      %address = tile.load %Table[%k] : memref<?xi64>
      tile.parallel (%i) in (64) {
        scf.if %go {
          %next = arith.addi %address, %offset : i64
          %T = tile.tensor_at %next : i64 to memref<64xf32>
          tile.store %v, %T[%i] : memref<64xf32>
        }
      }
    }
  }
  return
}
