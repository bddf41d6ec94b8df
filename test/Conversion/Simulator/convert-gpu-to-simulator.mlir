// RUN: tile-opt %s --convert-gpu-to-simulator --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=nvvm. --implicit-check-not=llvm.mlir.global \
// RUN:       --implicit-check-not=@vprintf --implicit-check-not=@__assertfail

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
  // A wgmma's result claims its register, and any use but a pin touches the register.
  // CHECK-LABEL: llvm.func @registers
  // CHECK: llvm.call @sim.wgmma(
  // CHECK: llvm.call @sim.claimRegister
  // CHECK-NOT: llvm.call
  // CHECK: llvm.call @sim.wgmmaWait
  // CHECK: llvm.call @sim.touchRegister
  llvm.func @registers(%descriptor: i64, %new: f32) attributes {gpu.kernel} {
    %register = llvm.alloca %descriptor x f32 : (i64) -> !llvm.ptr
    %none = llvm.mlir.undef : !sum
    %sum = tile.wgmma(%descriptor : i64), %descriptor into %none n 8 f16 to f32 clear : !sum
    %first = llvm.extractvalue %sum[0] : !sum
    llvm.store %first, %register : f32, !llvm.ptr
    %old = llvm.load %register : !llvm.ptr -> f32
    %pinned = tile.pin %old : f32
    llvm.store %pinned, %register : f32, !llvm.ptr
    nvvm.wgmma.wait.group.sync.aligned 0
    llvm.store %new, %register : f32, !llvm.ptr
    llvm.return
  }
}

// -----

gpu.module @kernels {
  // CHECK-LABEL: @async_copies
  // CHECK: %[[PENDING:.*]] = llvm.mlir.constant(7 : i64)
  // CHECK: llvm.call @sim.copyAsync
  // CHECK: llvm.call @sim.copyCommit
  // CHECK: llvm.call @sim.copyWait(%{{.*}}, %[[PENDING]])
  llvm.func @async_copies(%to: !llvm.ptr<3>, %from: !llvm.ptr<1>) attributes {gpu.kernel} {
    nvvm.cp.async.shared.global %to, %from, 16, cache = cg : !llvm.ptr<3>, !llvm.ptr<1>
    nvvm.cp.async.commit.group
    nvvm.cp.async.wait.group 7
    llvm.return
  }

  // CHECK-LABEL: @atomic
  // CHECK: %[[AT:.*]] = llvm.call @sim.accessGlobal
  // CHECK: llvm.atomicrmw add %[[AT]]
  llvm.func @atomic(%counter: !llvm.ptr, %v: i32) attributes {gpu.kernel} {
    %old = llvm.atomicrmw add %counter, %v monotonic : !llvm.ptr, i32
    llvm.return
  }

  // CHECK-LABEL: @instructions
  // CHECK: llvm.call @sim.mmaSync
  // CHECK: llvm.call @sim.sin
  llvm.func @instructions(%w: i32, %c: f32, %result: !llvm.ptr) attributes {gpu.kernel} {
    %d:4 = tile.mma_sync bf16 (%w, %w, %w, %w) (%w, %w) (%c, %c, %c, %c) : f32
    %sine = tile.approximate sin %d#0
    llvm.store %sine, %result : f32, !llvm.ptr
    llvm.return
  }
}

// -----

gpu.module @kernels {
  llvm.func @vprintf(!llvm.ptr, !llvm.ptr) -> i32
  llvm.func @__assertfail(!llvm.ptr, !llvm.ptr, i32, !llvm.ptr, i64)

  // CHECK-LABEL: @debugging
  // CHECK: llvm.call @sim.print
  // CHECK: llvm.call @sim.failAssertion
  llvm.func @debugging(%text: !llvm.ptr, %line: i32, %size: i64) attributes {gpu.kernel} {
    %count = llvm.call @vprintf(%text, %text) : (!llvm.ptr, !llvm.ptr) -> i32
    llvm.call @__assertfail(%text, %text, %line, %text, %size)
        : (!llvm.ptr, !llvm.ptr, i32, !llvm.ptr, i64) -> ()
    llvm.return
  }
}

// -----

gpu.module @kernels {
  llvm.func @unknown() attributes {gpu.kernel} {
    // expected-error @+1 {{that the simulator does not model}}
    nvvm.breakpoint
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
