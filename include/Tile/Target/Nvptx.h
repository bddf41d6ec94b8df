//===- Nvptx.h - Kernels as PTX and cubins ----------------------*- C++ -*-===//

#ifndef TILE_TARGET_NVPTX_H
#define TILE_TARGET_NVPTX_H

#include "mlir/IR/BuiltinOps.h"

#include <optional>
#include <string>

namespace mlir::tile {

FailureOr<std::string> translateToPtx(ModuleOp module);
/// Runs ptxas. Spills and its performance warnings become remarks.
FailureOr<std::string> translateToCubin(ModuleOp module);

/// $TILE_PTXAS if that is set, else the first in $PATH, $CUDA_HOME/bin or
/// /usr/local/cuda/bin.
std::optional<std::string> findPtxas();

} // namespace mlir::tile

#endif // TILE_TARGET_NVPTX_H
