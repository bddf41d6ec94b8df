//===- Sorts.h - Sorting as reductions and loops ----------------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_SOURCE_SORTS_H
#define TILE_LIB_TRANSFORMS_SOURCE_SORTS_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// Replaces `op` by one reduction for each result if it has few, and otherwise
/// by a bitonic network in shared memory.
void expandSort(SortOp op);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SOURCE_SORTS_H
