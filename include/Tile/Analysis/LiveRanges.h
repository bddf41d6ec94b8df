//===- LiveRanges.h - When each tile holds a value --------------*- C++ -*-===//

#ifndef TILE_ANALYSIS_LIVERANGES_H
#define TILE_ANALYSIS_LIVERANGES_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// Positions in a launch's text, both included.
struct LiveRange {
  bool overlaps(LiveRange other) const {
    return first <= other.last && other.first <= last;
  }

  int64_t first;
  int64_t last;
};

class LiveRanges {
public:
  explicit LiveRanges(LaunchOp launch);

  /// From the first use of a tile or ring to its last, and through every loop
  /// that it may carry a value round. A ring that a producer fills is live from
  /// the start, since the producer may prefetch at any time. Nothing if the
  /// allocation is unused.
  std::optional<LiveRange> get(Value allocation) const;

private:
  LaunchOp launch;
  DenseMap<Operation *, LiveRange> spans;
};

/// Whether an iteration of `loop` may read what `tile` held before that
/// iteration.
bool isLiveIn(Value tile, Operation *loop);
/// Whether what `loop` leaves in `tile` may be read outside the loop.
bool isLiveOut(Value tile, Operation *loop);

/// The ops that use `tile`, directly or through views.
SmallVector<Operation *> getTileUsers(Value tile);

/// The first op of `block` that uses `value`, itself or in its regions.
Operation *findFirstUser(Block &block, Value value);
Operation *findLastUser(Block &block, Value value);
/// The last such op before `op`, in its block.
Operation *findPreviousUser(Operation *op, Value value);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_LIVERANGES_H
