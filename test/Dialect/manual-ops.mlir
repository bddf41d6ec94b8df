// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s

!a = !tile.shared<64x64xf16>
!sum = !tile.fragment<64x64xf32>

// CHECK-LABEL: func @controls
func.func @controls(%A: memref<64x64xf16>, %i: index) {
  // CHECK: threads(128) cluster [2] manual {
  tile.launch (%x) in (%i) threads(128) cluster [2] manual {
    %a = tile.shared : !a
    // CHECK: %[[B:.*]] = tile.mbarriers [32, 128] repeat(%{{.*}})
    %b = tile.mbarriers [32, 128] repeat(%i)
    tile.roles threads [128, 32] {
      %sum = tile.fragment : !sum
      // CHECK: tile.await_phase %[[B]][%{{.*}}] parity %
      tile.await_phase %b[%i] parity %x
      // CHECK: tile.gemm {{.*}} async :
      tile.gemm %a, %a into %sum async : !a, !a into !sum
      // CHECK: tile.sync_roles
      tile.sync_roles
      // CHECK: tile.cluster_sync
      tile.cluster_sync
    }, {
      // CHECK: tile.copy {{.*}} notify %[[B]][%{{.*}}] :
      tile.copy %A[%i, %i] to %a notify %b[%i] : memref<64x64xf16> to !a
      // CHECK: tile.arrive %[[B]][%
      tile.arrive %b[%i]
      // CHECK-NEXT: tile.arrive %[[B]][%{{.*}}] count %
      tile.arrive %b[%i] count %i
      // CHECK: tile.cluster_arrive
      // CHECK: tile.cluster_wait
      tile.cluster_arrive
      tile.cluster_wait
    }
  }
  return
}

// CHECK-LABEL: @in_place
func.func @in_place(%n: index) {
  tile.launch (%x) in (%n) threads(256) manual {
    tile.simt (%t) {
      // CHECK: tile.on_threads 128 to 256 {
      tile.on_threads 128 to 256 {
        // CHECK-NEXT: tile.register_budget 232{{$}}
        tile.register_budget 232
      }
    }
  }
  return
}
