// RUN: tile-opt %s --convert-tile-to-rocdl -o %t
// RUN: FileCheck %s --input-file=%t --implicit-check-not=__ocml
// RUN: tile-opt %t --convert-tile-to-amdgcn | FileCheck %s --check-prefix=AMDGCN
// RUN: tile-opt %t --convert-gpu-to-simulator | FileCheck %s --check-prefix=SIM

// CHECK: gpu.module @kernels
// CHECK: llvm.func @kernel(%{{.*}}: !llvm.ptr, {{.*}} rocdl.flat_work_group_size = "512,512", rocdl.kernel
// CHECK: llvm.intr.sqrt
// CHECK: tile.approximate sin
// CHECK: llvm.atomicrmw fadd {{.*}} syncscope("agent") monotonic
// CHECK: rocdl.s.barrier

// AMDGCN: llvm.func @kernel(%{{.*}}: !llvm.ptr<1>,
// AMDGCN: llvm.alloca {{.*}} -> !llvm.ptr<5>
// AMDGCN: %[[TURNS:.*]] = llvm.fmul
// AMDGCN: llvm.call_intrinsic "llvm.amdgcn.sin"(%[[TURNS]])

// The fences of this barrier cover shared memory alone.
// SIM-DAG: %[[ZERO:.*]] = llvm.mlir.constant(0 : i64)
// SIM-DAG: %[[ONE:.*]] = llvm.mlir.constant(1 : i64)
// SIM:     llvm.call @sim.fenceProxy(%{{.*}}, %[[ONE]], %[[ZERO]])
// SIM:     llvm.call @sim.barrier
// SIM-NOT: llvm.fence
module attributes {tile.target = "gfx942"} {
  gpu.module @kernels {
    gpu.func @kernel(%T: memref<8xf32>, %i: index, %x: f32) kernel
        attributes {known_block_size = array<i32: 512, 1, 1>} {
      %own = memref.alloca() : memref<8xf32>
      memref.store %x, %own[%i] : memref<8xf32>
      %root = math.sqrt %x : f32
      %sine = tile.approximate sin %root
      %old = memref.atomic_rmw addf %sine, %T[%i] : (f32, memref<8xf32>) -> f32
      amdgpu.lds_barrier
      gpu.return
    }
  }
}
