// RUN: tile-opt %s --tile-pipeline="until=gpu disable=tma" | FileCheck %s

// Two iterations load each byte, and one vector serves sixteen.
// CHECK-LABEL: gpu.func @repeats_kernel
// CHECK:       vector.load {{.*}} vector<8xi8>
// CHECK-NOT:   {{vector|memref}}.load
// CHECK:       vector.store {{.*}} vector<16xi8>
func.func @repeats(%X: memref<1024xi8>, %Y: memref<2048xi8>, %n: index) {
  %c2 = arith.constant 2 : index
  tile.launch (%x) in (%n) threads(128) {
    tile.parallel (%j) in (2048) {
      %pair = arith.divui %j, %c2 : index
      %v = tile.load %X[%pair] : memref<1024xi8>
      tile.store %v, %Y[%j] : memref<2048xi8>
    }
  }
  return
}

// A copy of bytes has as many loads in flight as one of floats.
// CHECK-LABEL:   gpu.func @in_flight_kernel
// CHECK-NOT:     scf.for
// CHECK-COUNT-8: vector.load {{.*}} vector<16xi8>
// CHECK-COUNT-8: vector.store
func.func @in_flight(%X: memref<16384xi8>, %Y: memref<16384xi8>, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    tile.parallel (%j) in (16384) {
      %v = tile.load %X[%j] : memref<16384xi8>
      tile.store %v, %Y[%j] : memref<16384xi8>
    }
  }
  return
}

// The loads are narrow, so that neighbouring lanes store neighbouring vectors.
// CHECK-LABEL:   gpu.func @widening_kernel
// CHECK-COUNT-4: vector.load {{.*}} vector<4xi8>
// CHECK-COUNT-4: vector.store {{.*}} vector<4xf32>
func.func @widening(%X: memref<2048xi8>, %Y: memref<2048xf32>, %n: index) {
  tile.launch (%x) in (%n) threads(128) {
    tile.parallel (%j) in (2048) {
      %v = tile.load %X[%j] : memref<2048xi8>
      %wide = arith.sitofp %v : i8 to f32
      tile.store %wide, %Y[%j] : memref<2048xf32>
    }
  }
  return
}
