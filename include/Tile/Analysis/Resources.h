//===- Resources.h - Shared memory and register use -------------*- C++ -*-===//
//
// Optional transforms ask the same planner that later places the tiles, so what
// they accept is sure to fit.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_ANALYSIS_RESOURCES_H
#define TILE_ANALYSIS_RESOURCES_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// The alignment of the arena: the most that any layout needs.
inline constexpr int64_t kArenaAlignment =
    SharedLayout::kSwizzleRows * SharedLayout::kLineBytes;

/// The bytes of a shared tile or of a whole ring.
int64_t getSharedBytes(Type type);
/// Where a tile lies within a slot. For the index past the last tile, the
/// slot's size.
int64_t getOffsetInSlot(RingType ring, size_t tile);
/// The offset that a shared tile or ring has been given, if any.
std::optional<int64_t> getPlacement(Value allocation);

struct SharedMemoryPlan {
  int64_t getTotalBytes() const { return arenaBytes + barrierBytes; }

  /// The offset of each shared tile and ring, in program order.
  SmallVector<std::pair<Value, int64_t>> offsets;
  int64_t arenaBytes = 0;
  /// The mbarriers lie before the arena, padded to its alignment.
  int64_t barrierBytes = 0;
};

/// Places tiles so that two share bytes only if `reuse` is set and they are
/// never live together, which is not known of a manual launch. `liveFromStart`
/// are rings to treat as if a producer filled them.
SharedMemoryPlan planSharedMemory(LaunchOp launch, bool reuse,
                                  ArrayRef<Value> liveFromStart = {});

/// Why the launch cannot have `bytes` of shared memory, or nothing. The limit
/// is the chip's, or else a `budget` from getSharedBudget.
std::string findSharedMemoryObstacle(LaunchOp launch, int64_t bytes,
                                     int64_t budget = INT64_MAX);

/// The registers that a fragment with a layout takes in each thread.
int64_t countRegisters(FragmentType type);
/// The registers that each of the author's threads needs to run without spills.
int64_t estimateRegisters(LaunchOp launch);

/// The points of a grid whose extents are all constants.
std::optional<double> countKnownBlocks(LaunchOp launch);
/// How many of the launch's blocks fit on an SM as it stands. At least one.
int64_t estimateBlocksPerSM(LaunchOp launch, bool reuse);
/// The most shared memory that a block can take before fewer blocks fit on an
/// SM.
int64_t getSharedBudget(LaunchOp launch, bool reuse);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_RESOURCES_H
