//===- Passes.td - Entry points and host code --------------*- tablegen -*-===//

#ifndef TILE_CONVERSION_HOST_PASSES_TD
#define TILE_CONVERSION_HOST_PASSES_TD

include "mlir/Pass/PassBase.td"

def AddEntryPointsPass : Pass<"tile-add-entry-points", "::mlir::ModuleOp"> {
  let summary = "Give Tile's public functions checked C entry points";
  let description = [{
    Needs annotated arguments. For a function `f` that launches it adds

    ```
    int32_t f_check(const TileTensor *arguments);
    int32_t f_entry(void *stream, const TileTensor *arguments);
    ```

    The first checks types, sizes, strides and overlap. The second also checks
    alignment, and then calls `f`. Both return 0, or 1 with a message in
    `tileGetLastError()`.
  }];
  let options = [Option<"all", "all", "bool", "false",
                        "Also take public functions that launch nothing">];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::func::FuncDialect",
                           "::mlir::scf::SCFDialect", "::mlir::arith::ArithDialect"];
}

def TileToRuntimePass : Pass<"convert-tile-to-runtime", "::mlir::ModuleOp"> {
  let summary = "Turn the host's tile ops into calls of the runtime";
  let description = [{
    Needs the kernels as a `gpu.binary`, which it embeds. It leaves no `tile` op, and
    every other op as it is. A workspace is a cast from upstream's default descriptor,
    which `reconcile-unrealized-casts` removes after the lowering to LLVM.

    ```
    tile.launch_kernel @kernels::@f_kernel grid(%n) ...
    ```
    becomes
    ```
    llvm.call @tileLaunchKernel(%cache, %binary, %name, %grid, ...)
    ```
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::arith::ArithDialect",
                           "::mlir::memref::MemRefDialect"];
}

def TileToLaunchFuncPass : Pass<"convert-tile-to-launch-func", "::mlir::ModuleOp"> {
  let summary = "Turn the host's tile ops into upstream's";
  let description = [{
    Needs the kernels in the LLVM dialect, or as a `gpu.binary`. A launch becomes a
    `gpu.launch_func` unless its grid is empty, a workspace `gpu.alloc` and
    `gpu.dealloc`, and an assertion `cf.assert`. A tensor map still calls Tile's
    runtime, and an AMD kernel that prints or asserts is refused.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::arith::ArithDialect",
                           "::mlir::cf::ControlFlowDialect", "::mlir::gpu::GPUDialect",
                           "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect"];
}

def TileToLLVMPass : Pass<"convert-tile-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Lower a module of Tile's host code to the LLVM dialect";
  let description = [{
    Runs after convert-tile-to-runtime. The reference's printing and assertions, and
    integer divisions by zero, become calls of the runtime. Fails if any op is left.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::arith::ArithDialect",
                           "::mlir::cf::ControlFlowDialect"];
}

#endif // TILE_CONVERSION_HOST_PASSES_TD
