//===- Passes.td - Down to AMDGCN --------------------------*- tablegen -*-===//

#ifndef TILE_CONVERSION_AMD_PASSES_TD
#define TILE_CONVERSION_AMD_PASSES_TD

include "mlir/Pass/PassBase.td"

def TileToAMDGPUPass : Pass<"convert-tile-to-amdgpu", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Lower gemms, barriers, shuffles and loads for AMD chips";
  let description = [{
    Needs `convert-tile-to-gpu`, and like every AMD pass leaves other vendors' kernels
    alone. Gemms become MFMA or WMMA, with the widest reads of LDS that the layouts
    allow. Loads of tensors lose their branches, and printing and assertions write to
    the kernel's log.

    ```
    tile.barrier shared
    tile.gemm %a, %b into %sum using<"mfma", ...>
    ```
    becomes
    ```
    amdgpu.lds_barrier
    %row = vector.load %a[...] : vector<8xf16>
    amdgpu.mfma 16x16x16 %column * %row + %sum
    ```
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect",
                           "::mlir::ROCDL::ROCDLDialect",
                           "::mlir::amdgpu::AMDGPUDialect",
                           "::mlir::memref::MemRefDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect"];
}

def TileToROCDLPass : Pass<"convert-tile-to-rocdl", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Finish the kernels in the LLVM and ROCDL dialects";
  let description = [{
    Needs `convert-tile-to-amdgpu`. It differs from
    `convert-gpu-to-rocdl` in that it calls nothing of the device libraries, so that
    a code object needs no ROCm, and fails if any op is left but `tile.approximate`.

    ```
    gpu.func @k(%A: memref<0xf16>) kernel { amdgpu.mfma 16x16x16 ... }
    ```
    becomes
    ```
    llvm.func @k(%A: !llvm.ptr) attributes {rocdl.kernel} { rocdl.mfma.f32.16x16x16f16 ... }
    ```
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect",
                           "::mlir::ROCDL::ROCDLDialect",
                           "::mlir::cf::ControlFlowDialect"];
}

def TileToAMDGCNPass : Pass<"convert-tile-to-amdgcn", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Write the intrinsics, address spaces and alias scopes of AMD's back end";
  let description = [{
    Needs `convert-tile-to-rocdl`. It adds what only LLVM's back end needs, so the
    simulator runs before this pass.

    ```
    %array = llvm.alloca %n x f32 : (i64) -> !llvm.ptr
    %y = tile.approximate exp2 %x
    ```
    becomes
    ```
    %array = llvm.alloca %n x f32 : (i64) -> !llvm.ptr<5>
    %y = llvm.call_intrinsic "llvm.amdgcn.exp2"(%x)
    ```
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

#endif // TILE_CONVERSION_AMD_PASSES_TD
