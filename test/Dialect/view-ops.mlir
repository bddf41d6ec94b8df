// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s
// RUN: tile-opt %s --emit-bytecode | tile-opt | FileCheck %s

!whole = !tile.shared<2x16x32xf16>
!f = !tile.fragment<16x32xf16>

// CHECK-LABEL: @slice
// CHECK-SAME: (%[[N:.*]]: index)
// CHECK-NEXT: tile.launch (%[[X:[a-z0-9_]+]])
func.func @slice(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %whole = tile.shared : !whole
    %f = tile.fragment : !f
    // CHECK: %[[PART:.*]] = tile.slice %0[%[[X]], %[[N]], %[[N]]] : !tile.shared<2x16x32xf16> to !tile.shared<8x32xf16>
    %part = tile.slice %whole[%x, %n, %n] : !whole to !tile.shared<8x32xf16>
    // CHECK-NEXT: = tile.slice %[[PART]][%[[X]], %[[N]]] along [0] {note} : {{.*}} to !tile.shared<8xf16>
    %column = tile.slice %part[%x, %n] along [0] {note} : !tile.shared<8x32xf16> to !tile.shared<8xf16>
    // CHECK-NEXT: = tile.slice %1[%[[X]], %[[X]]]{{ ?}}(%[[N]]) : {{.*}} to !tile.fragment<?x8xf16>
    %open = tile.slice %f[%x, %x] (%n) : !f to !tile.fragment<?x8xf16>
  }
  return
}

// CHECK-LABEL: @view
// CHECK-SAME: (%[[N:.*]]: index)
func.func @view(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %whole = tile.shared : !whole
    %f = tile.fragment : !f
    // CHECK: = tile.view %0 : !tile.shared<2x16x32xf16> to !tile.shared<512xi32>
    %words = tile.view %whole : !whole to !tile.shared<512xi32>
    // CHECK-NEXT: = tile.view %1(%[[N]]) {note} : {{.*}} to !tile.fragment<?xi8>
    %bytes = tile.view %f(%n) {note} : !f to !tile.fragment<?xi8>
  }
  return
}

// CHECK-LABEL: @tensor_at
// CHECK-SAME: (%[[N:.*]]: index, %[[ADDRESS:.*]]: i64, %[[BYTES:.*]]: memref<64xi8>)
func.func @tensor_at(%n: index, %address: i64, %Bytes: memref<64xi8>) {
  tile.launch (%x) in (%n) threads(128) {
    // CHECK: = tile.tensor_at %[[BYTES]] : memref<64xi8> to memref<128xi4>
    %Nibbles = tile.tensor_at %Bytes : memref<64xi8> to memref<128xi4>
    // CHECK-NEXT: = tile.tensor_at %[[ADDRESS]] sizes(%[[N]]) strides(%[[N]]) : i64 to memref<?x8xf32, strided<[?, 1]>>
    %Rows = tile.tensor_at %address sizes(%n) strides(%n) : i64 to memref<?x8xf32, strided<[?, 1]>>
  }
  return
}
