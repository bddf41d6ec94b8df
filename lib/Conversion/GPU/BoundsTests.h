//===- BoundsTests.h - Which indices of a tensor need a test ----*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_GPU_BOUNDSTESTS_H
#define TILE_LIB_CONVERSION_GPU_BOUNDSTESTS_H

#include "Tile/Analysis/Integers.h"
#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// An assumption that is false must not let a store leave its array.
inline Trust getTrustForBounds(Operation *access) {
  return isa<LoadOp>(access) ? Trust::Assumptions : Trust::Checked;
}

/// Notes on each access of a tensor what the grid and the host code prove of
/// its indices. An outlined kernel sees neither. Where `tile.dims` makes two
/// sizes equal, the host gets an assertion of that.
void markBoundsTests(LaunchOp launch);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_GPU_BOUNDSTESTS_H
