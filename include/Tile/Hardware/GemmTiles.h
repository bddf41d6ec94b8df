//===- GemmTiles.h - The tiles that suit a GEMM -----------------*- C++ -*-===//

#ifndef TILE_HARDWARE_GEMMTILES_H
#define TILE_HARDWARE_GEMMTILES_H

#include "Tile/Hardware/Cost.h"

namespace mlir::tile {

/// C = A B, `batches` times. The sizes are positive.
struct GemmProblem {
  int64_t m, n, k;
  double batches = 1;
  /// The operands' type, as MLIR spells it.
  StringRef factorType = "f16";
  int64_t factorBits = 16;
  int64_t resultBits = 16;
  /// Whether both operands are K-major.
  bool isKMajor = true;
};

/// The plain kernel: a block loads A and B in a pipelined loop, and stores its
/// tile of C at the end.
struct GemmTile {
  int64_t m, n, k;
  int64_t stages;
  int64_t threads;
  /// Block swizzling: the rows of blocks in a panel, or 0 for row-major order.
  int64_t panel = 0;
  /// The part of C that one warp holds.
  int64_t warpM = 0, warpN = 0;
  double seconds = 0;
};

/// Fills in the last three fields. Nothing if the tile does not fit the chip,
/// or leaves warps without work of their own.
std::optional<GemmTile> assess(const Chip &chip, const GemmProblem &problem,
                               GemmTile tile);

/// Fastest first, and never empty. Each combination of extents and threads
/// comes once, with its best stages and panel.
std::vector<GemmTile> rankGemmTiles(const Chip &chip,
                                    const GemmProblem &problem);

} // namespace mlir::tile

#endif // TILE_HARDWARE_GEMMTILES_H
