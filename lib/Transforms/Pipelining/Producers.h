//===- Producers.h - The part of a program that starts loads ----*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_PIPELINING_PRODUCERS_H
#define TILE_LIB_TRANSFORMS_PIPELINING_PRODUCERS_H

#include "Tile/Dialect/Tile.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile {

/// The ops that must be cloned to start some loads in an earlier iteration, or
/// in a producer warp.
class ProducerWork {
public:
  /// `scope` is the loop for software pipelining, or the launch for warp
  /// specialization.
  explicit ProducerWork(Operation *scope) : scope(scope) {}

  /// Adds `load`, its indices and the control flow round it, or says why
  /// they cannot run earlier.
  std::string add(Operation *load);

  /// Emits the part of `region` that is needed.
  void clone(OpBuilder &b, Region &region, IRMapping &mapping) const;

private:
  void addAssumptions(Operation *load);

  Operation *scope;
  /// Loops and branches, of which only the control is needed.
  DenseSet<Operation *> skeleton;
  SetVector<Operation *> statements;
};

/// Why `load` is not a parallel loop with a layout, or nothing.
std::string findLoopObstacle(Operation *load);

/// Why `load` cannot fill a shared tile asynchronously, or nothing. A
/// `tile.tma_load` can, and so can a parallel loop of direct copies.
std::string findAsyncLoadObstacle(Operation *load);

/// The operand that names that tile. Null if there is an obstacle.
OpOperand *getLoadedTile(Operation *load);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_PIPELINING_PRODUCERS_H
