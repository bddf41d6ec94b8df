// RUN: tile-opt %s --tile-select-gemms --tile-infer-layouts --tile-retire-gemms | FileCheck %s

!a = !tile.shared<64x64xf16>
!sum = !tile.fragment<64x64xf32>

// CHECK-LABEL: func @across_iterations
func.func @across_iterations(%i: index) {
  tile.launch (%x) in (%i) threads(128) manual {
    // CHECK: %[[A:.*]] = tile.shared
    // CHECK: %[[C:.*]] = tile.fragment
    %a = tile.shared : !a
    %c = tile.fragment : !sum
    scf.for %k = %x to %i step %i {
      tile.gemm %a, %a into %c async : !a, !a into !sum
      // CHECK: tile.await_gemm pending 1 retire %[[A]] :
      tile.await_gemm pending 1
    }
    // CHECK: tile.await_gemm pending 0 retire %[[A]], %[[C]] :
    tile.await_gemm pending 0
    // CHECK-NOT: tile.await_gemm
    tile.await_gemm pending 0
  }
  return
}

// CHECK-LABEL: func @in_order
func.func @in_order(%i: index) {
  tile.launch (%x) in (%i) threads(128) manual {
    // CHECK: %[[A:.*]] = tile.shared
    // CHECK: %[[C:.*]] = tile.fragment
    // CHECK: %[[D:.*]] = tile.fragment
    %a = tile.shared : !a
    %c = tile.fragment : !sum
    %d = tile.fragment : !sum
    tile.gemm %a, %a into %c async : !a, !a into !sum
    tile.gemm %a, %a into %d async : !a, !a into !sum
    // CHECK: tile.await_gemm pending 1 retire %[[A]], %[[C]] :
    tile.await_gemm pending 1
    // CHECK-NEXT: tile.gemm {{.*}} into %[[C]] {{.*}} async
    // CHECK-NEXT: tile.await_gemm pending 0 retire %[[A]], %[[D]], %[[C]] :
    tile.gemm %a, %a into %c : !a, !a into !sum
  }
  return
}

// CHECK-LABEL: func @another_role
func.func @another_role(%i: index) {
  tile.launch (%x) in (%i) threads(128) manual {
    %a = tile.shared : !a
    tile.roles threads [128, 128] {
      %c = tile.fragment : !sum
      // CHECK: tile.gemm {{.*}} async
      tile.gemm %a, %a into %c async : !a, !a into !sum
    }, {
      // CHECK-NOT: {{async|await_gemm}}
      %c = tile.fragment : !sum
      tile.await_gemm pending 0
      tile.gemm %a, %a into %c : !a, !a into !sum
    }
  }
  return
}

// CHECK-LABEL: func @fragments_in_use
func.func @fragments_in_use(%i: index, %one: f16) {
  tile.launch (%x) in (%i) threads(128) manual {
    // CHECK: %[[Q:.*]] = tile.fragment {{.*}}xf16
    %q = tile.fragment : !tile.fragment<64x64xf16>
    %a = tile.shared : !a
    %c = tile.fragment : !sum
    // CHECK: scf.for
    scf.for %k = %x to %i step %i {
      // CHECK-NEXT: tile.await_gemm pending 0 retire %[[Q]]
      // CHECK-NEXT: tile.fill
      // CHECK-NEXT: tile.gemm
      tile.fill %q, %one : !tile.fragment<64x64xf16>
      tile.gemm %q, %a into %c async : !tile.fragment<64x64xf16>, !a into !sum
    }
    // CHECK: tile.await_gemm pending 0
    // CHECK-NEXT: tile.gemm {{.*}} clear
    tile.gemm %a, %a into %c clear async : !a, !a into !sum
  }
  return
}
