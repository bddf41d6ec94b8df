//===- Allocations.h - Tiles that the compiler adds -------------*- C++ -*-===//

#ifndef TILE_TRANSFORMS_UTILS_ALLOCATIONS_H
#define TILE_TRANSFORMS_UTILS_ALLOCATIONS_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// Allocates a shared tile at the top of `launch`.
Value allocateShared(LaunchOp launch, Location loc, ArrayRef<int64_t> shape,
                     Type elementType, SharedLayoutAttr layout = {});
/// Allocates a fragment for the threads that run `user`.
Value allocateFragment(Operation *user, Location loc, ArrayRef<int64_t> shape,
                       Type elementType, FragmentLayoutAttr layout = {});
/// A shared tile of the shape and type of `tile`, in the launch of `user`.
Value allocateSharedLike(Operation *user, Value tile);

/// Removes the layout of `op`, if it is a parallel loop or a fragment.
void dropLayout(Operation *op);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_UTILS_ALLOCATIONS_H
