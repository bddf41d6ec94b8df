// RUN: tile-opt %s --tile-pipeline="until=tile" | FileCheck %s --check-prefix=TILE
// RUN: tile-opt %s --tile-pipeline="until=nvgpu" | FileCheck %s --check-prefix=NVGPU
// RUN: not tile-run %s --check 2>&1 | FileCheck %s --check-prefix=REFERENCE
// RUN: not tile-run %s --twin=%s 2>&1 | FileCheck %s --check-prefix=TWIN
// RUN: tile-run %examples/gemm_warp_specialized.mlir --check --twin=%examples/gemm.mlir \
// RUN:   | FileCheck %s --check-prefix=EXAMPLE
// RUN: tile-run %examples/gemm_warp_specialized.mlir --retune --twin=%examples/gemm.mlir \
// RUN:   --dim M=128,N=256,K=192 --tuning=%t.json | FileCheck %s --check-prefix=TUNE
// RUN: not tile-run %s --check --twin=%examples/gemm.mlir 2>&1 | FileCheck %s --check-prefix=OTHER

// TUNE: results:
// OTHER: gemm.mlir': error: the program takes 3 arguments, but got 2
// REFERENCE: error: 'tile.launch' op is manual, so the reference cannot run it
// TWIN: --twin needs --check
// EXAMPLE: check passed: every element equals the reference's

!tensor = memref<64x128xf16>
!stages = !tile.shared<3x64x128xf16>
!a = !tile.shared<64x128xf16>
!own = !tile.fragment<64x128xf16>

// A slice takes two boxes, which lie apart.
// TILE: !tile.tensor_map<64x64xf16, swizzle = 128>
func.func @relay(%A: !tensor, %B: !tensor) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // NVGPU-COUNT-2: nvgpu.mbarrier.init
  tile.launch (%x) in (%c1) threads(32) manual {
    %all = tile.shared : !stages
    %b = tile.mbarriers [32, 128]
    %a = tile.slice %all[%c1, %c0, %c0] : !stages to !a
    // TILE: tile.roles threads [32, 128]
    tile.roles threads [32, 128] {
      // TILE: tile.tma_load {{.*}} notify
      // TILE-NEXT: tile.arrive
      // NVGPU: %[[BYTES:.*]] = arith.constant 16384 : i32
      // NVGPU: nvvm.mbarrier.expect_tx %{{.*}}, %[[BYTES]]
      // NVGPU-COUNT-2: nvgpu.tma.async.load
      // NVGPU-NOT: nvgpu.tma.async.load
      // NVGPU: nvgpu.mbarrier.arrive
      tile.copy %A[%c0, %c0] to %a notify %b[%c0] : !tensor to !a
      tile.arrive %b[%c0]
      // NVGPU: nvgpu.mbarrier.try_wait.parity
      // NVGPU: tile.named_barrier {{.*}}0{{.*}}160
      // NVGPU: nvvm.cluster.arrive
      // NVGPU-NEXT: nvvm.cluster.wait
      tile.await_phase %b[%c1] parity %c0
      tile.sync_roles
      tile.cluster_sync
    }, {
      // The reads need a proxy fence before whatever TMA may do next, but no barrier.
      // TILE: tile.await_phase
      // TILE-NOT: tile.barrier
      // TILE: tile.proxy_fence
      // TILE-NEXT: tile.arrive
      %own = tile.fragment : !own
      tile.await_phase %b[%c0] parity %c0
      tile.copy %a to %own : !a to !own
      tile.arrive %b[%c1]

      // The compiler awaits the work that it has started before the role next arrives.
      // TILE: tile.tma_store
      // TILE: tile.await_store {{.*}} to %
      // TILE: tile.sync_roles
      %staged = tile.shared : !a
      tile.copy %own to %staged : !own to !a
      tile.copy %staged to %B[%c0, %c0] : !a to !tensor
      tile.sync_roles
    }
  }
  return
}
