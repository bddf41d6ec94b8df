//===- Conflicts.h - Bank conflicts, without running ------------*- C++ -*-===//

#ifndef TILE_LIB_EXPLANATION_CONFLICTS_H
#define TILE_LIB_EXPLANATION_CONFLICTS_H

#include "Listing.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::tile {

/// Notes the first warp's bank conflicts, in the first iteration of every loop.
/// Returns a summary.
StringRef noteBankConflicts(gpu::GPUFuncOp kernel, Listing &listing);

} // namespace mlir::tile

#endif // TILE_LIB_EXPLANATION_CONFLICTS_H
