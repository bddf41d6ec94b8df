//===- Passes.td - Launches as serial loops ----------------*- tablegen -*-===//

#ifndef TILE_CONVERSION_REFERENCE_PASSES_TD
#define TILE_CONVERSION_REFERENCE_PASSES_TD

include "mlir/Pass/PassBase.td"

def TileToLoopsPass : Pass<"convert-tile-to-loops", "::mlir::ModuleOp"> {
  let summary = "Lower to serial loops: the reference";
  let description = [{
    Needs specialised source with expanded copies. The result defines what a
    program means. Every block starts with its tiles poisoned, floats with NaN.
    Like a GPU's, a launch does nothing once `tileGetStatus` says the call has failed.

    ```
    tile.launch (%x) in (%n) threads(128) { tile.store %v, %A[%x] }
    ```
    becomes
    ```
    scf.for %x = 0 to %n { scf.if %in_bounds { memref.store %v, %A[%x] } }
    ```
  }];
  let options = [Option<"observe", "observe", "bool", "false",
      "Report each sum of unspecified order to the functions of Rounding.h">];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::cf::ControlFlowDialect",
                           "::mlir::func::FuncDialect", "::mlir::gpu::GPUDialect",
                           "::mlir::memref::MemRefDialect",
                           "::mlir::scf::SCFDialect"];
}

#endif // TILE_CONVERSION_REFERENCE_PASSES_TD
