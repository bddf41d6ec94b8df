//===- Producers.h - The part of a program that starts loads ----*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_PIPELINING_PRODUCERS_H
#define TILE_LIB_TRANSFORMS_PIPELINING_PRODUCERS_H

#include "Tile/Dialect/Tile.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile {

/// What must run again, earlier or in another role, to start some loads there.
class ProducerWork {
public:
  enum class Obstacle : uint8_t { None, Source, Indices, Control };

  /// `scope` is the loop or the launch that the loads are to run ahead of.
  explicit ProducerWork(Operation *scope) : scope(scope) {}

  /// Adds `load`, its indices and the control flow round it, or says which of
  /// them the scope may change.
  Obstacle add(Operation *load);

  /// Emits the part of `region` that is needed.
  void clone(OpBuilder &b, Region &region, IRMapping &mapping) const;

private:
  Operation *scope;
  /// Loops and branches, of which only the control is needed.
  DenseSet<Operation *> skeleton;
  SetVector<Operation *> statements;
};

/// The operand that names the shared tile which a `tile.tma_load` or a parallel
/// loop of direct copies fills. Null for any other op.
OpOperand *getLoadedTile(Operation *load);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_PIPELINING_PRODUCERS_H
