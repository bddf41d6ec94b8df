// RUN: tile-opt %s --tile-expand-gemms --verify-diagnostics | FileCheck %s

!sum = !tile.fragment<64x64xf32>
!half = !tile.shared<64x64xf16>

// CHECK-LABEL: @mixed
// CHECK: tile.copy %{{.*}} to %[[WIDE:.*]] : !tile.shared<64x64xi8> to !tile.fragment<64x64xf16>
// CHECK-NEXT: tile.gemm %[[WIDE]],
// CHECK-NEXT: tile.copy %{{.*}} to %[[RIGHT:.*]] : !tile.shared<64x64xi8> to !tile.shared<64x64xf16>
// CHECK-NEXT: tile.gemm %{{.*}}, %[[RIGHT]] into
func.func @mixed(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %bytes = tile.shared : !tile.shared<64x64xi8>
    %half = tile.shared : !half
    %sum = tile.fragment : !sum
    // expected-remark @below {{holds i8, and is multiplied as f16}}
    tile.gemm %bytes, %half into %sum : !tile.shared<64x64xi8>, !half into !sum
    // expected-remark @below {{holds i8, and is multiplied as f16}}
    tile.gemm %half, %bytes into %sum : !half, !tile.shared<64x64xi8> into !sum
  }
  return
}

// CHECK-LABEL: @sparse
// CHECK: tile.parallel {{.*}} in (64, 64)
// CHECK: tile.store %{{.*}}, %[[DENSE:.*]][
// CHECK: tile.gemm %[[DENSE]], %{{.*}} into %{{[^ ]*}} transpose_b :
!kept = !tile.shared<32x64xf16>
!bits = !tile.shared<64x4xi16>
func.func @sparse(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %kept = tile.shared : !kept
    %bits = tile.shared : !bits
    %half = tile.shared : !half
    %sum = tile.fragment : !sum
    // expected-remark @below {{uses dense instructions}}
    tile.sparse_gemm %kept, %half into %sum metadata(%bits : !bits) transpose_a transpose_b
        : !kept, !half into !sum
  }
  return
}

// CHECK-LABEL: @scaled
// CHECK: tile.gemm {{.*}} clear : !tile.shared<64x32xf16>, !tile.shared<32x64xf16>
// CHECK: math.fma
// CHECK: tile.gemm {{.*}} clear : !tile.shared<64x32xf16>, !tile.shared<32x64xf16>
// CHECK-NOT: tile.gemm
!one = !tile.shared<1x1xf32>
!two = !tile.shared<64x2xf32>
func.func @scaled(%n: index) {
  tile.launch (%x) in (%n) threads(128) {
    %half = tile.shared : !half
    %one = tile.shared : !one
    %two = tile.shared : !two
    %sum = tile.fragment : !sum
    tile.scaled_gemm %half, %half into %sum scales(%one, %two : !one, !two) : !half, !half into !sum
  }
  return
}
