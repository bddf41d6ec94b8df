//===- Tiling.h - The tile that a block computes ----------------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_LINALG_TILING_H
#define TILE_LIB_CONVERSION_LINALG_TILING_H

#include "Groups.h"
#include "Tile/Hardware/GemmTiles.h"

namespace mlir::tile {

struct Tiling {
  /// One or two axes, in order. Along the others a block has one point.
  SmallVector<int64_t, 2> axes;
  SmallVector<int64_t, 2> extents;
  /// For a product, the model's best tiles. The first is the chosen one.
  std::vector<GemmTile> rivals;
  int64_t threads = 256;
  /// How much of the summed axis one iteration takes.
  int64_t step = 1;
  int64_t stages = 1;
  /// Whether a reduction's terms follow each other in memory.
  bool sumsAlongRows = true;
};

/// From the chip's table, and from the sizes that the types give.
Tiling chooseTiling(Group &group);

/// Whether the summed axis is the inner one of a product's factor 0 or 1.
bool isKMajor(Statement &product, size_t factor);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_LINALG_TILING_H
