//===- Slices.h - Slices that gemms and TMA use in place --------*- C++ -*-===//

#ifndef TILE_ANALYSIS_SLICES_H
#define TILE_ANALYSIS_SLICES_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// Whether `op` is a gemm, or a copy that notifies an mbarrier.
bool takesSlices(Operation *op);
/// Whether `op` is a slice of one dimension. Its tile cannot be swizzled.
bool isRowSlice(Operation *op);
/// Whether a slice or a view can stay: it is a matrix or a row of an
/// unannotated shared tile, provably inside it and at a corner of its boxes,
/// and its only user is an op that `takesSlices`.
bool isUsedInPlace(Operation *view);
/// Why `isUsedInPlace` is false, or nothing.
std::string findSliceObstacle(Operation *view);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_SLICES_H
