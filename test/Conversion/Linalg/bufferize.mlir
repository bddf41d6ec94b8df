// RUN: tile-opt %s --tile-bufferize | FileCheck %s

// CHECK-LABEL: @negate
// CHECK-SAME:  (%[[X:.*]]: memref<?xf32> {tile.dims = ["N"]}, %[[Y:.*]]: memref<?xf32> {tile.name = "Y"}) {
// CHECK:       %[[ROOM:.*]] = memref.alloc
// CHECK:       linalg.negf ins(%[[X]] : {{.*}}) outs(%[[ROOM]]
// CHECK:       memref.copy %[[ROOM]], %[[Y]]
func.func @negate(%X: tensor<?xf32> {tile.dims = ["N"]}) -> (tensor<?xf32> {tile.name = "Y"}) {
  %Y = linalg.negf ins(%X : tensor<?xf32>) outs(%X : tensor<?xf32>) -> tensor<?xf32>
  return %Y : tensor<?xf32>
}

// CHECK-LABEL: @no_tensors(%{{.*}}: index) -> memref<?xf32>
func.func @no_tensors(%n: index) -> memref<?xf32> {
  %room = memref.alloc(%n) : memref<?xf32>
  return %room : memref<?xf32>
}
