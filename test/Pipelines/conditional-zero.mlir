// ptxas 12.4 to 13.4 can read a 64-bit zero before it is written, if a wide
// multiply may overwrite it. So it crosses such a join as its complement.

// RUN: tile-translate %s --tile-to-llvmir --target=sm_90a | FileCheck %s

!f = !tile.fragment<48xf32>

// CHECK: %[[START:.*]] = mul nsw i64 %{{.*}}, 48
// CHECK-NEXT: %[[HIDDEN:.*]] = xor i64 %[[START]], -1
// CHECK: %[[JOINED:.*]] = phi i64 [ %[[HIDDEN]], %{{.*}} ], [ -1, %{{.*}} ]
// CHECK-NEXT: xor i64 %[[JOINED]], -1
func.func @gather(%Rows: memref<8xi32>, %X: memref<480xf32>, %Y: memref<16x48xf32>) {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %c48 = arith.constant 48 : index
  tile.launch (%x) in (%c16) threads(64) {
    %f = tile.fragment : !f
    %loaded = tile.load %Rows[%x] : memref<8xi32>
    %row = arith.index_cast %loaded : i32 to index
    %start = arith.muli %row, %c48 : index
    tile.copy %X[%start] to %f : memref<480xf32> to !f
    tile.copy %f to %Y[%x, %c0] : !f to memref<16x48xf32>
  }
  return
}

// The zero of a load out of range meets the product at a second join.
// CHECK-LABEL: @two_joins
// CHECK: %[[LOADED:.*]] = phi i64 {{.*}}[ 0,
// CHECK: xor i64 %[[LOADED]], -1
func.func @two_joins(%Starts: memref<8xi64>, %Rows: memref<16xi32>, %X: memref<480xf32>,
                     %Y: memref<16x48xf32>, %limit: index) {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %c48 = arith.constant 48 : index
  tile.launch (%x) in (%c16) threads(64) {
    %f = tile.fragment : !f
    %wide = tile.load %Starts[%x] : memref<8xi64>
    %given = arith.index_cast %wide : i64 to index
    %is_row = arith.cmpi ult, %x, %limit : index
    %start = scf.if %is_row -> index {
      %loaded = tile.load %Rows[%x] : memref<16xi32>
      %row = arith.index_cast %loaded : i32 to index
      %product = arith.muli %row, %c48 : index
      scf.yield %product : index
    } else {
      scf.yield %given : index
    }
    tile.copy %X[%start] to %f : memref<480xf32> to !f
    tile.copy %f to %Y[%x, %c0] : !f to memref<16x48xf32>
  }
  return
}
