// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s
// RUN: tile-opt %s --emit-bytecode | tile-opt | FileCheck %s

#rows = #tile.fragment_layout<registers = [2:d1*1], threads = [4:d1*2, 32:d0*1]>
#left = #tile.fragment_layout<registers = [], threads = [4:replica, 32:d0*1]>
!f = !tile.fragment<32x32xf32>
!halves = !tile.fragment<32x32xf16>
!bytes = !tile.shared<32x32xi8>
!small = !tile.shared<32x32xf8E4M3FN>

// CHECK-LABEL: @gemm_types
func.func @gemm_types(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %f = tile.fragment : !f
    %halves = tile.fragment : !halves
    %integers = tile.fragment : !tile.fragment<32x32xi32>
    %bytes = tile.shared : !bytes
    %small = tile.shared : !small
    // CHECK: tile.gemm %0, %0 into %0 clear tf32 : !tile.fragment<32x32xf32>,
    tile.gemm %f, %f into %f tf32 clear : !f, !f into !f
    // CHECK-NEXT: tile.gemm %1, %1 into %1 : {{.*}} into !tile.fragment<32x32xf16>
    tile.gemm %halves, %halves into %halves : !halves, !halves into !halves
    // CHECK-NEXT: tile.gemm %3, %3 into %2 : {{.*}}xi8> into !tile.fragment<32x32xi32>
    tile.gemm %bytes, %bytes into %integers : !bytes, !bytes into !tile.fragment<32x32xi32>
    // CHECK-NEXT: tile.gemm %4, %4 into %0 : {{.*}}xf8E4M3FN> into !tile.fragment<32x32xf32>
    tile.gemm %small, %small into %f : !small, !small into !f
  }
  return
}

// CHECK-LABEL: @reduce
func.func @reduce(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %f = tile.fragment : !f
    %bytes = tile.shared : !bytes
    %line = tile.fragment : !tile.fragment<32xf32>
    %kept = tile.shared : !tile.shared<1x32xi32>
    // CHECK: tile.reduce add %0 along 1 into %2 : !tile.fragment<32x32xf32> into !tile.fragment<32xf32>
    tile.reduce add %f along 1 into %line : !f into !tile.fragment<32xf32>
    // CHECK-NEXT: tile.reduce max abs %0 along 0 into %2 clear {note} :
    tile.reduce max abs %f along 0 into %line clear {note} : !f into !tile.fragment<32xf32>
    // CHECK-NEXT: tile.reduce min %1 along 0 into %3 : !tile.shared<32x32xi8> into !tile.shared<1x32xi32>
    tile.reduce min %bytes along 0 into %kept : !bytes into !tile.shared<1x32xi32>
  }
  return
}

// CHECK-LABEL: @cumsum
func.func @cumsum(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %f = tile.fragment : !f
    %small = tile.shared : !small
    // CHECK: tile.cumsum %1 along 0 to %0 : !tile.shared<32x32xf8E4M3FN> to !tile.fragment<32x32xf32>
    tile.cumsum %small along 0 to %f : !small to !f
    // CHECK-NEXT: tile.cumsum %0 along 1 to %0 reverse {note} :
    tile.cumsum %f along 1 to %f reverse {note} : !f to !f
  }
  return
}

!source = !tile.fragment<32x8xf16, #rows>
!partial = !tile.fragment<32x1xf32, #left>

// CHECK-LABEL: @warp_reduce
func.func @warp_reduce(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %source = tile.fragment : !source
    %partial = tile.fragment : !partial
    // CHECK: tile.warp_reduce max abs %0 along 1 to %1 : !tile.fragment<32x8xf16, #{{.*}}> to !tile.fragment<32x1xf32, #{{.*}}>
    tile.warp_reduce max abs %source along 1 to %partial : !source to !partial
  }
  return
}

// CHECK-LABEL: @scan
func.func @scan(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %a = tile.shared : !tile.shared<8x16xi32>
    %f = tile.fragment : !tile.fragment<8x16xi64>
    // CHECK: tile.scan max %0 along 1 to %0 : !tile.shared<8x16xi32> to !tile.shared<8x16xi32>
    tile.scan max %a along 1 to %a : !tile.shared<8x16xi32> to !tile.shared<8x16xi32>
    // CHECK-NEXT: tile.scan xor %0 along 0 to %1 reverse : {{.*}} to !tile.fragment<8x16xi64>
    tile.scan xor %a along 0 to %f reverse : !tile.shared<8x16xi32> to !tile.fragment<8x16xi64>
  }
  return
}
