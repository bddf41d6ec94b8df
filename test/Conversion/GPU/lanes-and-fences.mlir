// RUN: tile-opt %s --tile-specialize --convert-tile-to-gpu | FileCheck %s --check-prefixes=CHECK,NVIDIA
// RUN: tile-opt %s --tile-specialize=target=gfx942 --convert-tile-to-gpu \
// RUN:   | FileCheck %s --check-prefixes=CHECK,AMD

#own = #tile.fragment_layout<registers = [], threads = [64:d0*1]>

gpu.module @kernels {
  // The hardware moves 32 bits at a time, across the whole warp.
  // CHECK-LABEL: @shuffles
  // NVIDIA-COUNT-2: gpu.shuffle idx {{.*}}, %c32{{.*}} : i32
  // AMD-COUNT-2: gpu.shuffle idx {{.*}}, %c64{{.*}} : i32
  // CHECK: gpu.shuffle xor {{.*}} : i32
  // CHECK-NOT: gpu.shuffle
  gpu.func @shuffles(%wide: f64, %narrow: f16, %lane: index) kernel {
    tile.parallel (%t) in (64) layout(#own) {
      %0 = tile.shuffle %wide, %lane : f64
      %1 = tile.shuffle xor %narrow, %lane : f16
    }
    gpu.return
  }

  // CHECK-LABEL: @reductions
  // NVIDIA: gpu.subgroup_reduce minsi
  // AMD-COUNT-6: arith.minsi
  // NVIDIA: gpu.shuffle xor %arg1, %c16
  // AMD: gpu.shuffle xor %arg1, %c32
  gpu.func @reductions(%whole: i32, %real: f32) kernel {
    tile.parallel (%t) in (64) layout(#own) {
      %0 = tile.reduce_lanes min %whole : i32
      %1 = tile.reduce_lanes add %real : f32
    }
    gpu.return
  }

  // CHECK-LABEL: @fences
  // NVIDIA-NEXT: llvm.fence syncscope("block") seq_cst
  // NVIDIA-NEXT: llvm.fence syncscope("device") seq_cst
  // AMD-NEXT: llvm.fence syncscope("workgroup") seq_cst
  // AMD-NEXT: llvm.fence syncscope("agent") seq_cst
  // CHECK-NEXT: llvm.fence {{(syncscope\(""\) )?}}seq_cst
  gpu.func @fences() kernel {
    tile.fence block
    tile.fence device
    tile.fence system
    gpu.return
  }
}
