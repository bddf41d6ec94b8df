//===- Nvptx.h - Kernels as LLVM IR, PTX and cubins -------------*- C++ -*-===//
//
// Each function takes the module that the tile pipeline has produced, and
// reports its failures as diagnostics.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TARGET_NVPTX_H
#define TILE_TARGET_NVPTX_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/BuiltinOps.h"

#include <optional>
#include <string>

namespace mlir::tile {

/// The optimised LLVM IR that the PTX is generated from.
FailureOr<std::string> translateToLLVMIR(ModuleOp module);
FailureOr<std::string> translateToPtx(ModuleOp module);
/// Runs ptxas. Spills, and what it says of lost speed, become remarks.
FailureOr<std::string> translateToCubin(ModuleOp module);

/// $TILE_PTXAS if that is set, else the first in $PATH, $CUDA_HOME/bin or
/// /usr/local/cuda/bin.
std::optional<std::string> findPtxas();

/// Replaces the kernels by a `gpu.binary`: a cubin if that is allowed and
/// there is a ptxas, and else PTX for the driver to compile.
LogicalResult serializeKernels(ModuleOp module, bool mayAssemble);
void replaceByBinary(gpu::GPUModuleOp kernels, StringRef image,
                     bool isAssembled);

} // namespace mlir::tile

#endif // TILE_TARGET_NVPTX_H
