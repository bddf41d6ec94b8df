// RUN: tile-translate %s --tile-to-ptx | FileCheck %s
// RUN: tile-translate %s --tile-to-ptx --disable=overlap-launches | FileCheck %s --check-prefix=FENCE

// CHECK-LABEL: .entry in_a_loop
// CHECK-NOT: griddepcontrol
// CHECK: ld.global.nc
// CHECK: ld.global.b32
func.func @in_a_loop(%X: memref<64x128xf32>, %Y: memref<64x128xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  tile.launch (%x) in (%c1) threads(128) {
    scf.for %i = %c0 to %c64 step %c1 {
      tile.parallel (%j) in (128) {
        %v = tile.load %X[%i, %j] : memref<64x128xf32>
        %old = tile.load %Y[%i, %j] : memref<64x128xf32>
        %sum = arith.addf %v, %old : f32
        tile.store %sum, %Y[%i, %j] : memref<64x128xf32>
      }
    }
  }
  return
}

// The previous kernel may still be writing X.
// CHECK-LABEL: .entry dependent
// CHECK: griddepcontrol.wait
// CHECK-NOT: .nc
func.func @dependent(%X: memref<128xf32>, %Y: memref<128xf32>) {
  %c1 = arith.constant 1 : index
  tile.launch (%x) in (%c1) threads(128) {
    tile.parallel (%j) in (128) {
      %v = tile.load %X[%j] : memref<128xf32>
      tile.store %v, %Y[%j] : memref<128xf32>
    }
  }
  return
}

// After a fence, the kernel must see what another has written meanwhile.
// CHECK-LABEL: .entry fenced
// FENCE-LABEL: .entry fenced
// FENCE-NOT: .nc
func.func @fenced(%X: memref<?xf32>, %Y: memref<?xf32>, %n: index) {
  tile.launch (%x) in (%n) threads(32) {
    scf.for %k = %x to %n step %n {
      tile.fence device
      %v = tile.load %X[%k] : memref<?xf32>
      tile.store %v, %Y[%k] : memref<?xf32>
    }
  }
  return
}

// A view of X is written.
// CHECK-LABEL: .entry aliased
// CHECK-NOT: .nc
func.func @aliased(%X: memref<?xf32>, %n: index) {
  tile.launch (%x) in (%n) threads(32) {
    %Y = tile.tensor_at %X sizes(%n) : memref<?xf32> to memref<?xi32>
    %v = tile.load %X[%x] : memref<?xf32>
    %w = arith.fptosi %v : f32 to i32
    tile.store %w, %Y[%x] : memref<?xi32>
  }
  return
}
