//===- Collisions.h - Iterations that update one element --------*- C++ -*-===//
//
// An iteration of a parallel loop *updates* an element if it loads and stores
// it. Two iterations *collide* if both update one element. The analysis finds
// that by evaluating the indices and the conditions for every iteration, so it
// does not depend on how they are spelled. The updates of a tile may collide
// unless they are proved independent. The updates of a tensor are treated
// optimistically: indices that are read from memory count as different unless
// they are read from the same place, and run-time strides count as large.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_ANALYSIS_COLLISIONS_H
#define TILE_ANALYSIS_COLLISIONS_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

struct Collision {
  /// The part `v % high / low` of a loop's variable `v`. Both bounds divide the
  /// extent, and they are equal if there is no such part.
  struct Part {
    bool isEmpty() const { return low == high; }

    int64_t low = 1;
    int64_t high = 1;
  };

  StoreOp store;
  /// The loop's accesses of the store's array, the loads first.
  SmallVector<Operation *> accesses;
  /// One part for each variable. Iterations that access an element which one of
  /// them writes differ only in these parts.
  SmallVector<Part> parts;
  /// False if run-time values may keep the iterations apart.
  bool isCertain = false;
  /// Whether the store is in no inner loop and, whatever its conditions, has
  /// one element for each value of the rest of the variables, and no two alike.
  bool isOneToOne = false;
};

/// The collision in the first array that has one. Threads that run warp ops
/// order their own accesses of memory, so in their loop only fragments count.
std::optional<Collision> findCollision(ParallelOp loop);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_COLLISIONS_H
