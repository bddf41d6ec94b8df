// RUN: tile-opt %s --tile-normalize-loops | FileCheck %s

!T = memref<?xf32>

// CHECK-LABEL: @collapsed
// CHECK: tile.parallel (%[[I:.*]], %[[J:.*]]) in (64, 8)
// CHECK-NEXT: tile.load %{{.*}}[%[[I]]]
// CHECK-NEXT: tile.store %{{.*}}[%[[I]], %[[J]]]
func.func @collapsed(%n: index, %X: !T, %Y: memref<?x?xf32>) {
  tile.launch (%x) in (%n) threads(128) {
    tile.simt (%t) {
      tile.parallel (%i) in (64) {
        %v = tile.load %X[%i] : !T
        tile.parallel (%j) in (8) {
          tile.store %v, %Y[%i, %j] : memref<?x?xf32>
        }
      }
    }
  }
  return
}

// The inner loop may change what the load has read.
// CHECK-LABEL: @serial
// CHECK: tile.parallel (%{{[^,]*}}) in (64)
// CHECK: scf.for
// CHECK: scf.for
// CHECK-NEXT: tile.store
func.func @serial(%n: index, %X: !T) {
  tile.launch (%x) in (%n) threads(128) {
    tile.simt (%t) {
      tile.parallel (%i) in (64) {
        %v = tile.load %X[%i] : !T
        tile.parallel (%j) in (8) {
          tile.pipelined %k = %x to %n step %n stages(2) {
            tile.store %v, %X[%i] : !T
          }
        }
      }
    }
  }
  return
}

// Each thread fills its whole array, but a scalar sums a thread's share.
// CHECK-LABEL: @local
// CHECK: scf.for
// CHECK-NEXT: !tile.local<4xf32>
// CHECK: tile.parallel
// CHECK-NEXT: !tile.local<f32>
func.func @local(%n: index, %v: f32) {
  tile.launch (%x) in (%n) threads(128) {
    tile.simt (%t) {
      %array = tile.local : !tile.local<4xf32>
      %scalar = tile.local : !tile.local<f32>
      tile.parallel (%i) in (4) {
        tile.store %v, %array[%i] : !tile.local<4xf32>
      }
      tile.parallel (%i) in (4) {
        tile.store %v, %scalar[] : !tile.local<f32>
      }
    }
  }
  return
}
