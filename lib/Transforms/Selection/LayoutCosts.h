//===- LayoutCosts.h - What a choice of layouts costs -----------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_SELECTION_LAYOUTCOSTS_H
#define TILE_LIB_TRANSFORMS_SELECTION_LAYOUTCOSTS_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// An estimate of how often a block runs `op`.
double countExecutions(Operation *op);

class LayoutCosts {
public:
  /// Roughly the instructions that a thread issues, if the loops and fragments
  /// keep their layouts. It serves only to compare choices for one kernel.
  double estimate(LaunchOp launch);

private:
  std::optional<int> findRowVariable(Operation *access);
  double estimateLoop(ParallelOp loop);

  DenseMap<Operation *, std::optional<int>> rowVariables;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SELECTION_LAYOUTCOSTS_H
