//===- Passes.td - Down to PTX -----------------------------*- tablegen -*-===//

#ifndef TILE_CONVERSION_NVIDIA_PASSES_TD
#define TILE_CONVERSION_NVIDIA_PASSES_TD

include "mlir/Pass/PassBase.td"

def TileToNVGPUPass : Pass<"convert-tile-to-nvgpu", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Lower rings, warp specialization, copies and gemms for NVIDIA chips";
  let description = [{
    Needs `convert-tile-to-gpu`, and like every NVIDIA pass leaves other vendors'
    kernels alone. Uses `nvgpu` for mbarriers, TMA, `cp.async`, `ldmatrix` and
    `mma.sync`, and `nvvm` for the rest. Of the tile dialect, only single instructions
    remain, such as `tile.wgmma`: `nvgpu.warpgroup.mma` mishandles transposed
    operands, and waits after every gemm.

    ```
    %full = tile.consume %ring
    tile.gemm %full, ... async
    ```
    becomes
    ```
    nvgpu.mbarrier.try_wait.parity %full_barriers[%slot], %phase
    nvvm.wgmma.fence.aligned
    tile.wgmma ...
    nvvm.wgmma.commit.group.sync.aligned
    ```
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect",
                           "::mlir::NVVM::NVVMDialect",
                           "::mlir::memref::MemRefDialect",
                           "::mlir::nvgpu::NVGPUDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect"];
}

def TileToNVVMPass : Pass<"convert-tile-to-nvvm", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Finish the kernels in the LLVM and NVVM dialects";
  let description = [{
    Needs `convert-nvgpu-to-nvvm`. It differs from
    `convert-gpu-to-nvvm` in that it calls nothing of libdevice, so that PTX needs
    no toolkit; passes tensor maps by value; and fails if any op is left but the
    instructions of the tile dialect.

    ```
    gpu.func @k(%A: memref<0xf16>, %map: !nvgpu.tensormap.descriptor<...>) kernel
    ```
    becomes
    ```
    llvm.func @k(%A: !llvm.ptr, %map: !llvm.ptr {llvm.byval = ..., nvvm.grid_constant})
    ```
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect",
                           "::mlir::NVVM::NVVMDialect",
                           "::mlir::cf::ControlFlowDialect"];
}

def TileToInlinePTXPass : Pass<"convert-tile-to-inline-ptx",
                               "::mlir::gpu::GPUModuleOp"> {
  let summary = "Write the instructions that `nvvm` lacks as inline PTX or intrinsics";
  let description = [{
    Needs `convert-tile-to-nvvm`. Until here every instruction is an op, which
    tests and the simulator can see. Up to four wgmmas in a row on one accumulator
    become one statement.

    ```
    %y = tile.pin %x : f32
    ```
    becomes
    ```
    %y = llvm.inline_asm has_side_effects "", "=f,0" %x
    ```
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

#endif // TILE_CONVERSION_NVIDIA_PASSES_TD
