// ptxas 12.4 to 13.4 can read a 64-bit zero before it is written, if a wide
// multiply may overwrite it. So no join of the kernels takes such a zero.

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
