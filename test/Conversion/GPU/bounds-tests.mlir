// RUN: tile-opt %s --tile-pipeline=until=gpu | FileCheck %s

// The call checks this assumption, so neither access needs a test.
// CHECK-LABEL: gpu.func @checked_kernel
// CHECK-NOT:   arith.cmpi ult, %{{.*}}, %c8
// CHECK:       memref.store
func.func @checked(%X: memref<8xf32>, %Y: memref<8xf32>, %at: index) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  tile.launch (%x) in (%c1) threads(32) {
    %small = arith.cmpi ult, %at, %c4 : index
    tile.assume %small
    %value = tile.load %X[%at] : memref<8xf32>
    tile.store %value, %Y[%at] : memref<8xf32>
  }
  return
}

// The call cannot check this assumption, so only the load relies on it.
// CHECK-LABEL: gpu.func @unchecked_kernel
// CHECK:       tile.assume
// CHECK-NOT:   scf.if
// CHECK:       memref.load
// CHECK:       arith.cmpi ult, %{{.*}}, %c8
// CHECK:       scf.if
// CHECK-NEXT:    memref.store
func.func @unchecked(%X: memref<8xf32>, %Y: memref<8xf32>, %blocks: index) {
  %c4 = arith.constant 4 : index
  tile.launch (%x) in (%blocks) threads(32) {
    %small = arith.cmpi ult, %x, %c4 : index
    tile.assume %small
    %value = tile.load %X[%x] : memref<8xf32>
    tile.store %value, %Y[%x] : memref<8xf32>
  }
  return
}

// The store is wide by assumption, so it tests both its ends.
// CHECK-LABEL: gpu.func @wide_kernel
// CHECK:       tile.assume
// CHECK:       %[[LAST:.*]] = arith.addi %[[FIRST:[0-9]*]], %c3 : index
// CHECK:       arith.cmpi ult, %[[LAST]], %c1000
// CHECK:       arith.cmpi ult, %[[FIRST]], %c1000
// CHECK:       vector.store {{.*}} vector<4xf32>
func.func @wide(%Y: memref<1000xf32>, %Offsets: memref<1xi64>, %value: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  tile.launch (%x) in (%c1) threads(32) {
    %loaded = tile.load %Offsets[%c0] : memref<1xi64>
    %offset = arith.index_cast %loaded : i64 to index
    %rest = arith.remui %offset, %c4 : index
    %aligned = arith.cmpi eq, %rest, %c0 : index
    tile.assume %aligned
    tile.parallel (%i) in (128) {
      %at = arith.addi %offset, %i : index
      tile.store %value, %Y[%at] : memref<1000xf32>
    }
  }
  return
}
