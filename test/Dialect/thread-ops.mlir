// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s
// RUN: tile-opt %s --emit-bytecode | tile-opt | FileCheck %s

// CHECK-LABEL: @threads
// CHECK-SAME: (%[[N:.*]]: index)
func.func @threads(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // CHECK: tile.threads (%[[T:.*]]) {
    tile.threads (%t) {
      // CHECK-NEXT: %[[ONE:.*]] = tile.local : !tile.local<1xf32>
      %one = tile.local : !tile.local<1xf32>
      // CHECK-NEXT: %[[OPEN:.*]] = tile.local(%[[N]]) {note} : !tile.local<2x?xf32>
      %open = tile.local(%n) {note} : !tile.local<2x?xf32>
      // CHECK-NEXT: %[[V:.*]] = tile.load %[[ONE]][%[[T]]] : !tile.local<1xf32>
      %v = tile.load %one[%t] : !tile.local<1xf32>
      // CHECK-NEXT: tile.sync_threads{{$}}
      tile.sync_threads
      // CHECK-NEXT: tile.store %[[V]], %[[OPEN]][%[[N]], %[[T]]] : !tile.local<2x?xf32>
      tile.store %v, %open[%n, %t] : !tile.local<2x?xf32>
    }
    // CHECK: tile.sync_grid{{$}}
    tile.sync_grid
    // CHECK-NEXT: tile.threads (%{{.*}}) attributes {note} {
    tile.threads (%t) attributes {note} {}
  }
  return
}

// CHECK-LABEL: @simt
func.func @simt(%n: index, %yes: i1) {
  // CHECK: %[[FLAG:.*]] = tile.local : !tile.local<i1>
  %flag = tile.local : !tile.local<i1>
  // CHECK-NEXT: tile.store %{{.*}}, %[[FLAG]][] : !tile.local<i1>
  tile.store %yes, %flag[] : !tile.local<i1>
  tile.launch (%x) in (%n) threads(128) {
    // CHECK: tile.simt (%{{.*}}) {
    tile.simt (%t) {
      %array = tile.local : !tile.local<4xf64>
      // CHECK: tile.view %{{.*}} : !tile.local<4xf64> to !tile.local<2x2xi64>
      %bits = tile.view %array : !tile.local<4xf64> to !tile.local<2x2xi64>
      tile.parallel (%i) in (2) {
        tile.parallel (%j) in (2) {
          %v = tile.load %bits[%i, %j] : !tile.local<2x2xi64>
          %w = tile.load %flag[] : !tile.local<i1>
        }
      }
    }
  }
  return
}

// CHECK-LABEL: @barriers_and_fences
// CHECK-SAME: (%[[N:.*]]: index, %[[YES:.*]]: i1)
func.func @barriers_and_fences(%n: index, %yes: i1) {
  tile.launch (%x) in (%n) threads(128) {
    tile.simt (%t) {
      // CHECK: = tile.count_threads %[[YES]]{{$}}
      %count = tile.count_threads %yes
      // CHECK-NEXT: tile.sync_group %[[N]] threads 64{{$}}
      tile.sync_group %n threads 64
      // CHECK-NEXT: tile.sync_group %[[N]] threads 96 arrive{{$}}
      tile.sync_group %n threads 96 arrive
      // CHECK-NEXT: tile.fence block
      tile.fence block
      // CHECK-NEXT: tile.fence device
      tile.fence device
      // CHECK-NEXT: tile.fence system
      tile.fence system
      // CHECK-NEXT: tile.thread_return{{$}}
      tile.thread_return
    }
  }
  return
}
