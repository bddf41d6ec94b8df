//===- Elements.h - Loads and stores of memory by one thread ----*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_TILETOGPU_ELEMENTS_H
#define TILE_LIB_CONVERSION_TILETOGPU_ELEMENTS_H

#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// One thread's share of a `tile.load` or `tile.store` of a tensor or a shared
/// tile: neighbours along the last dimension, all in range or none.
struct Run {
  /// The op that it comes from, whose indices the analyses understand.
  Operation *origin;
  /// The indices of the first element.
  SmallVector<Value> indices;
  /// Whether the thread takes part at all.
  Value isActive;
};

/// How many iterations along `variable`, at most `limit`, can form one run.
/// The variable starts each at a multiple of `limit`.
int64_t getRunLength(Operation *loadOrStore, BlockArgument variable,
                     int64_t limit);

SmallVector<Value> emitLoad(Builder &b, const Run &run, int64_t length);
void emitStore(Builder &b, const Run &run, ValueRange elements);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_TILETOGPU_ELEMENTS_H
