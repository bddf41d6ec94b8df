//===- Bundles.h - Neighbouring accesses of one iteration -------*- C++ -*-===//

#ifndef TILE_ANALYSIS_BUNDLES_H
#define TILE_ANALYSIS_BUNDLES_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// An interleaved access group, as SLP vectorisation finds: accesses that each
/// iteration makes to neighbouring elements, such as
/// `x[2 * j]` and `x[2 * j + 1]`, in the order of their addresses.
struct Bundle {
  /// The bundles of more than one access among the ops of `block`.
  static std::vector<Bundle> findAll(Block &block);

  /// The member in whose place all can run: the first load, or the last write.
  Operation *getAnchor() const;

  SmallVector<Operation *> members;
};

} // namespace mlir::tile

#endif // TILE_ANALYSIS_BUNDLES_H
