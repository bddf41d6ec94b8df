// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s
// RUN: tile-opt %s --emit-bytecode | tile-opt | FileCheck %s

!A = memref<?x4x?xf16>
!s = !tile.shared<64x8xf16>
!f = !tile.fragment<64x8xf32>
!map = !tile.tensor_map<64x1x8xf16, swizzle = 0>

// CHECK-LABEL: @tma
// CHECK-SAME: (%[[A:[a-z0-9_]+]]: {{.*}}, %[[I:[a-z0-9_]+]]: index, %[[J:[a-z0-9_]+]]: index)
func.func @tma(%A: !A, %i: index, %j: index) {
  // CHECK: %[[MAP:.*]] = tile.tensor_map %[[A]] : memref<?x4x?xf16> -> !tile.tensor_map<64x1x8xf16, swizzle = 0>
  %map = tile.tensor_map %A : !A -> !map
  tile.launch (%x) in (%i) threads(128) {
    // CHECK: %[[S:.*]] = tile.shared
    // CHECK: %[[SIGNAL:.*]] = tile.signal
    %s = tile.shared : !s
    %signal = tile.signal
    // CHECK-NEXT: tile.tma_load %[[MAP]][%[[I]], %[[I]], %[[J]]] to %[[S]] along [0, 2] : !tile.tensor_map<64x1x8xf16, swizzle = 0> to !tile.shared<64x8xf16>
    tile.tma_load %map[%i, %i, %j] to %s along [0, 2] : !map to !s
    // CHECK-NEXT: along [0, 2] signal %[[SIGNAL]] {note} :
    tile.tma_load %map[%i, %i, %j] to %s along [0, 2] signal %signal {note} : !map to !s
    // CHECK-NEXT: tile.tma_store %[[S]] to %[[MAP]][%[[J]], %[[I]], %[[I]]] along [0, 2] : !tile.shared<64x8xf16> to !tile.tensor_map<64x1x8xf16, swizzle = 0>
    tile.tma_store %s to %map[%j, %i, %i] along [0, 2] : !s to !map
    // CHECK-NEXT: along [0, 2] async {note} :
    tile.tma_store %s to %map[%j, %i, %i] along [0, 2] async {note} : !s to !map
  }
  return
}

// CHECK-LABEL: @store_matrix
func.func @store_matrix(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    // CHECK: %[[S:.*]] = tile.shared
    // CHECK: %[[F:.*]] = tile.fragment
    %s = tile.shared : !s
    %f = tile.fragment : !f
    // CHECK-NEXT: tile.store_matrix %[[F]] to %[[S]] : !tile.fragment<64x8xf32> to !tile.shared<64x8xf16>
    tile.store_matrix %f to %s : !f to !s
  }
  return
}

// CHECK-LABEL: @async_copy
// CHECK-SAME: (%[[N:.*]]: index, %[[T:.*]]: memref<?x?xf16>, %[[S:.*]]: memref<64xf16>, %[[C:.*]]: i1)
func.func @async_copy(%n: index, %T: memref<?x?xf16>, %S: memref<64xf16>, %c: i1) {
  tile.launch (%x) in (%n) threads(128) {
    // CHECK: tile.async_copy %[[T]][%[[N]], %[[N]]] to %[[S]][%[[N]]] length 8 if %[[C]] : memref<?x?xf16> to memref<64xf16>
    tile.async_copy %T[%n, %n] to %S[%n] length 8 if %c : memref<?x?xf16> to memref<64xf16>
  }
  return
}
