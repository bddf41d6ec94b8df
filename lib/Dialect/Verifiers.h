//===- Verifiers.h - Checks that several ops and types share ----*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_VERIFIERS_H
#define TILE_LIB_DIALECT_VERIFIERS_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// Checks the rank and the known extents of a tile or a parallel loop.
LogicalResult verifyExtents(function_ref<InFlightDiagnostic()> emitError,
                            ArrayRef<int64_t> extents);

LogicalResult verifySwizzle(function_ref<InFlightDiagnostic()> emitError,
                            int64_t bytes);

/// Checks that a layout or a split is for the threads of the enclosing launch.
LogicalResult verifyThreadCount(Operation *op, int64_t threads);

/// Checks that `along` lists one of the tensor's dimensions for each of the
/// tile's, in rising order.
LogicalResult verifyAlong(Operation *op, ArrayRef<int64_t> along,
                          int64_t tileRank, int64_t tensorRank);

} // namespace mlir::tile

#endif // TILE_LIB_DIALECT_VERIFIERS_H
