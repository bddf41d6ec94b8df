//===- Passes.td - Kernels that run on the CPU -------------*- tablegen -*-===//

#ifndef TILE_CONVERSION_SIMULATOR_PASSES_TD
#define TILE_CONVERSION_SIMULATOR_PASSES_TD

include "mlir/Pass/PassBase.td"

def GPUToSimulatorPass : Pass<"convert-gpu-to-simulator",
                              "::mlir::gpu::GPUModuleOp"> {
  let summary = "Turn kernels into CPU code that calls the simulator";
  let description = [{
    Needs `convert-tile-to-nvvm` or `convert-tile-to-rocdl`, and no later pass. Each instruction becomes
    a call, and each load and store of memory asks the simulator for its address.
    A call's first argument is its place in `sim.sites`, the module's list of
    locations. A kernel takes an array with the address of each parameter.

    ```
    nvvm.barrier0
    ```
    becomes
    ```
    llvm.call @sim.barrier(%site, %zero, %zero)
    ```
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

#endif // TILE_CONVERSION_SIMULATOR_PASSES_TD
