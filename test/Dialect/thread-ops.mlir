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
