// RUN: tile-opt %s --convert-gpu-to-simulator --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=nvvm. --implicit-check-not=llvm.mlir.global

// CHECK: gpu.module @kernels attributes {sim.sites = [
gpu.module @kernels {
  llvm.mlir.global private @bar() {addr_space = 3 : i32, alignment = 8} : i64
  llvm.mlir.global external @arena() {addr_space = 3 : i32, alignment = 1024} : !llvm.array<0 x i8>

  // Dynamic shared memory follows the static, and each access asks for its address.
  // CHECK-LABEL: llvm.func @memory(%arg0: !llvm.ptr) {
  // CHECK-DAG: llvm.mlir.constant(1024 : i64)
  // CHECK-DAG: %[[DYNAMIC:.*]] = llvm.mlir.constant(2048 : i64)
  // CHECK: llvm.call @sim.start(%{{.*}}, %[[DYNAMIC]],
  // CHECK: llvm.call @sim.mbarrierInit
  // CHECK: %[[FROM:.*]] = llvm.call @sim.accessGlobal
  // CHECK: %[[VALUE:.*]] = llvm.load %[[FROM]]
  // CHECK: %[[TO:.*]] = llvm.call @sim.accessShared
  // CHECK: llvm.store %[[VALUE]], %[[TO]]
  // CHECK: llvm.call @sim.barrier
  llvm.func @memory(%source: !llvm.ptr, %count: i32) attributes {gpu.kernel} {
    %bar = llvm.mlir.addressof @bar : !llvm.ptr<3>
    %arena = llvm.mlir.addressof @arena : !llvm.ptr<3>
    nvvm.mbarrier.init %bar, %count : !llvm.ptr<3>, i32
    %value = llvm.load %source : !llvm.ptr -> f32
    llvm.store %value, %arena : f32, !llvm.ptr<3>
    nvvm.barrier0
    llvm.return
  }
}

// -----

!sum = !llvm.struct<(f32, f32, f32, f32)>
gpu.module @kernels {
  // A result claims its register, and any use but a pin touches it.
  // CHECK-LABEL: llvm.func @registers
  // CHECK: llvm.call @sim.wgmma(
  // CHECK: llvm.call @sim.claimRegister
  // CHECK-NOT: llvm.call
  // CHECK: llvm.call @sim.wgmmaWait
  // CHECK: llvm.call @sim.touchRegister
  llvm.func @registers(%descriptor: i64, %new: f32) attributes {gpu.kernel} {
    %register = llvm.alloca %descriptor x f32 : (i64) -> !llvm.ptr
    %none = llvm.mlir.undef : !sum
    %sum = nvvm.wgmma.mma_async %descriptor, %descriptor, %none, <m = 64, n = 8, k = 16>,
        D[<f32>, <zero>], A[<f16>, <one>, <row>], B[<f16>, <one>, <col>] : !sum -> !sum
    %first = llvm.extractvalue %sum[0] : !sum
    llvm.store %first, %register : f32, !llvm.ptr
    %old = llvm.load %register : !llvm.ptr -> f32
    %pinned = tile.pin %old
    llvm.store %pinned, %register : f32, !llvm.ptr
    nvvm.wgmma.wait.group.sync.aligned 0
    llvm.store %new, %register : f32, !llvm.ptr
    llvm.return
  }
}

// -----

gpu.module @kernels {
  llvm.func @unknown() attributes {gpu.kernel} {
    // expected-error @+1 {{that the simulator does not model}}
    nvvm.cluster.arrive
    llvm.return
  }
}

// -----

gpu.module @kernels {
  // expected-error @+1 {{run --convert-tile-to-nvvm first}}
  gpu.func @early() kernel {
    gpu.return
  }
}
