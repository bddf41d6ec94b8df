// RUN: tile-opt %s --tile-pipeline=until=gpu | FileCheck %s
// RUN: tile-translate %s --tile-to-ptx | FileCheck %s --check-prefix=PTX

// Of the 32 elements, only those of one column can be meant.
// CHECK-LABEL: gpu.func @row_of_a_local_array
// CHECK-COUNT-3: arith.select {{.*}} : f32
// CHECK-NOT: arith.select {{.*}} : f32
// PTX-NOT: .local
func.func @row_of_a_local_array(%X: memref<128x32xf32>, %Y: memref<128xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  tile.launch (%x) in (%n) threads(128) {
    tile.threads (%t) {
      %own = tile.local : !tile.local<32xf32>
      scf.for %k = %c0 to %c32 step %c1 {
        %v = tile.load %X[%t, %k] : memref<128x32xf32>
        tile.store %v, %own[%k] : !tile.local<32xf32>
      }
      %row = arith.remui %t, %c4 : index
      %first = arith.muli %row, %c8 : index
      %at = arith.addi %first, %c1 : index
      %w = tile.load %own[%at] : !tile.local<32xf32>
      tile.store %w, %Y[%t] : memref<128xf32>
    }
  }
  return
}

// Four bytes of a row share the selects of their register.
// CHECK-LABEL: gpu.func @row_of_bytes
// CHECK-NOT: arith.select {{.*}} : i8
// CHECK: arith.select {{.*}} : i32
func.func @row_of_bytes(%X: memref<128x8xi8>, %Y: memref<128x4xi8>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  tile.launch (%x) in (%n) threads(128) {
    tile.threads (%t) {
      %own = tile.local : !tile.local<8xi8>
      scf.for %k = %c0 to %c8 step %c1 {
        %v = tile.load %X[%t, %k] : memref<128x8xi8>
        tile.store %v, %own[%k] : !tile.local<8xi8>
      }
      %row = arith.remui %t, %c2 : index
      %first = arith.muli %row, %c4 : index
      scf.for %k = %c0 to %c4 step %c1 {
        %at = arith.addi %first, %k : index
        %w = tile.load %own[%at] : !tile.local<8xi8>
        tile.store %w, %Y[%t, %k] : memref<128x4xi8>
      }
    }
  }
  return
}
