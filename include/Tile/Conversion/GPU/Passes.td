//===- Passes.td - Kernels, and each thread's work ---------*- tablegen -*-===//

#ifndef TILE_CONVERSION_GPU_PASSES_TD
#define TILE_CONVERSION_GPU_PASSES_TD

include "mlir/Pass/PassBase.td"

def OutlineKernelsPass : Pass<"tile-outline-kernels", "::mlir::ModuleOp"> {
  let summary = "Move each launch's body to a kernel function";
  let description = [{
    Needs placed tiles and waits. All kernels go to one new `gpu.module`. A kernel's
    parameters are its pointers, then the sizes and strides that their types
    leave open, then scalars, then tensor maps or a `tile.log`.
    Each access of a tensor keeps what the grid and the host code prove of its
    indices: that they need no bounds test, or one of only 32 bits. The host
    asserts the equal sizes of `tile.dims` on which that may rest.

    ```
    tile.launch (%x) in (%n) threads(128) { ... %A ... }
    ```
    becomes
    ```
    tile.launch_kernel @kernels::@f_kernel grid(%n) threads 128 ... (%A, %rows)
    gpu.module @kernels [#tile.back_end] { gpu.func @f_kernel(%address, %rows) ... }
    ```
  }];
  let dependentDialects = ["::mlir::gpu::GPUDialect",
                           "::mlir::memref::MemRefDialect"];
}

def OnKernelsPass : Pass<"tile-on-kernels", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Run a pipeline on Tile's kernels, and not on others";
  let description = [{
    Runs `passes` if the module has the target `#tile.back_end`.

    ```
    --tile-on-kernels="passes=cse"
    ```
  }];
  let options = [Option<"passes", "passes", "std::string", "",
                        "What to run on the `gpu.module`">];
}

def TileToGPUPass : Pass<"convert-tile-to-gpu", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Distribute a block's work to its threads";
  let description = [{
    Needs outlined kernels, software-pipelined loops and expanded copies. Lowers all
    that does not depend on the vendor. A fragment becomes an array with constant
    indices, which LLVM keeps in registers. A parallel loop becomes each thread's
    iterations, with the widest loads and stores that are provably aligned. Iterations
    share a value if they agree in the loop variables that it depends on. A gemm with
    no instruction becomes multiply-adds, and a reduction becomes shuffles.

    The ops that remain see their tiles through casts.

    ```
    tile.parallel (%i, %j) in (16, 64) layout(#fragment) { ... tile.load %A[%i, %j] ... }
    ```
    becomes
    ```
    %thread = gpu.thread_id x
    scf.if %in_bounds -> vector<8xf16> { vector.load %A[%row, %column] ... }
    ```
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect",
                           "::mlir::cf::ControlFlowDialect",
                           "::mlir::memref::MemRefDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect"];
}

def SerializeKernelsPass : Pass<"tile-serialize-kernels", "::mlir::ModuleOp"> {
  let summary = "Compile Tile's kernels to a `gpu.binary`";
  let description = [{
    Needs kernels as LLVM's back end takes them. AMD kernels become a code object.
    NVIDIA kernels become a cubin if there is a ptxas, and else PTX. Other
    `gpu.module`s stay.
  }];
  let options = [Option<"assemble", "assemble", "bool", "true",
                        "Whether NVIDIA's may become a cubin, which later chips cannot run">];
}

#endif // TILE_CONVERSION_GPU_PASSES_TD
