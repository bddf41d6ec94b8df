//===- Reductions.h - Reductions in two steps -------------------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_SELECTION_REDUCTIONS_H
#define TILE_LIB_TRANSFORMS_SELECTION_REDUCTIONS_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// Replaces a reduction of a fragment with a layout by `tile.warp_reduce`, and
/// a loop that combines what the warps are left with. Only that loop reads the
/// destination, so its old value counts once however many threads hold it.
void splitReduction(ReduceOp reduce);

/// If a loop only accumulates into the destination, lets each thread accumulate
/// its own terms, and moves `reduce` after that loop. A sum of floats moves
/// only if it is marked as unordered.
void deferReduction(ReduceOp reduce);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SELECTION_REDUCTIONS_H
