// RUN: tile-opt %s --tile-pipeline=until=gpu | FileCheck %s
// RUN: tile-opt %s --tile-pipeline=until=gpu | FileCheck %s --check-prefix=HOST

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

// The grid counts whole blocks of the size that both tensors share, and the host checks that they do.
// CHECK-LABEL: gpu.func @whole_blocks_kernel
// CHECK-NOT:   scf.if
// CHECK:       memref.store
// HOST-LABEL:  func.func @whole_blocks
// HOST:        tile.assert {{.*}}, "the sizes named 'N' must be equal"
// HOST:        tile.launch_kernel
func.func @whole_blocks(%X: memref<?xf32> {tile.dims = ["N"]}, %Y: memref<?xf32> {tile.dims = ["N"]}) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %n = memref.dim %X, %c0 : memref<?xf32>
  %blocks = arith.divui %n, %c32 : index
  tile.launch (%x) in (%blocks) threads(32) {
    %first = arith.muli %x, %c32 : index
    tile.parallel (%i) in (32) {
      %at = arith.addi %first, %i : index
      %value = tile.load %X[%at] : memref<?xf32>
      tile.store %value, %Y[%at] : memref<?xf32>
    }
  }
  return
}

// The last block may reach past the end. The host bounds the size, so 32 bits will do.
// CHECK-LABEL: gpu.func @last_block_kernel
// CHECK:       arith.cmpi ult, {{.*}} : i32
// CHECK:       scf.if
// CHECK-NEXT:    memref.store
func.func @last_block(%Y: memref<?xf32>, %value: f32) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %most = arith.constant 2147483647 : index
  %n = memref.dim %Y, %c0 : memref<?xf32>
  %fits = arith.cmpi sle, %n, %most : index
  tile.assert %fits, "too long"
  %blocks = arith.ceildivui %n, %c32 : index
  tile.launch (%x) in (%blocks) threads(32) {
    %first = arith.muli %x, %c32 : index
    tile.parallel (%i) in (32) {
      %at = arith.addi %first, %i : index
      tile.store %value, %Y[%at] : memref<?xf32>
    }
  }
  return
}

// A `func.call` checks no names, so the store keeps its test.
// CHECK-LABEL: gpu.func @called_kernel
// CHECK:       scf.if
// CHECK-NEXT:    memref.store
// HOST-LABEL:  func.func @called
// HOST-NOT:    tile.assert
// HOST:        tile.launch_kernel
func.func @called(%X: memref<?xf32> {tile.dims = ["N"]}, %Y: memref<?xf32> {tile.dims = ["N"]}) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %X, %c0 : memref<?xf32>
  tile.launch (%x) in (%n) threads(32) {
    %value = tile.load %X[%x] : memref<?xf32>
    tile.store %value, %Y[%x] : memref<?xf32>
  }
  return
}

func.func @caller(%X: memref<?xf32>, %Y: memref<?xf32>) {
  call @called(%X, %Y) : (memref<?xf32>, memref<?xf32>) -> ()
  return
}
