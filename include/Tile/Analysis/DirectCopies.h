//===- DirectCopies.h - Loops that can copy asynchronously ------*- C++ -*-===//

#ifndef TILE_ANALYSIS_DIRECTCOPIES_H
#define TILE_ANALYSIS_DIRECTCOPIES_H

#include "Tile/Dialect/Tile.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::tile {

/// A parallel loop that only stores to a shared tile what it has loaded from a
/// tensor, or else zero. The copy can be asynchronous, and pass no register.
struct DirectCopy {
  /// Why `loop` is not a direct copy, or nothing.
  static std::string findObstacle(ParallelOp loop);
  /// Nothing if there is an obstacle.
  static std::optional<DirectCopy> match(ParallelOp loop);

  LoadOp load;
  StoreOp store;
  /// What chooses between the load and zero, if anything.
  arith::SelectOp mask;
  int64_t length = 1;
};

} // namespace mlir::tile

#endif // TILE_ANALYSIS_DIRECTCOPIES_H
