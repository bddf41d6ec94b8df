//===- Updates.h - Stores that combine with the old element -----*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_SOURCE_UPDATES_H
#define TILE_LIB_TRANSFORMS_SOURCE_UPDATES_H

#include "Tile/Dialect/Builder.h"

namespace mlir::tile {

/// An update that combines the old element with a term, and does no more.
struct Reduction {
  static std::optional<Reduction> match(StoreOp store);
  /// The updates of `array` under `root`, if they are all that uses it there,
  /// and have one combiner. Their order then does not matter.
  static std::vector<Reduction> matchAll(Value array, Operation *root);

  Value getTerm() const {
    return update->getOperand(update->getOperand(0) == LoadOp(load));
  }
  void erase();

  /// The outermost loop round the parallel one after which the terms of all its
  /// iterations may be combined with the element at once, or null.
  Operation *findLoopToLeave() const;

  /// Updates every element, all but one of them with the identity.
  void spreadOverArray();
  void makeAtomic();

  LoadOp load;
  Operation *update;
  Combiner combiner;
  StoreOp store;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SOURCE_UPDATES_H
