//===- Elements.h - Loads and stores of memory by one thread ----*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_GPU_ELEMENTS_H
#define TILE_LIB_CONVERSION_GPU_ELEMENTS_H

#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// One thread's share of an access of a tensor or a shared tile: neighbours
/// along the last dimension, all in range or none.
struct Run {
  /// The tile op that the run comes from, whose indices the analyses
  /// understand.
  Operation *origin;
  /// The tensor or tile, which an iteration may have made for itself.
  Value array;
  /// The indices of the first element.
  SmallVector<Value> indices;
  /// Whether the thread takes part at all.
  Value isActive;
  /// What each index is known to be at least, if anything.
  Coordinates least;
};

/// Whether the thread takes part and the run is in range.
Value emitGuard(Builder &b, const Run &run);

/// Whether `length` elements from the run's first on lie in one row.
Value emitFits(Builder &b, const Run &run, int64_t length);
/// Whether a run of a tensor starts at a multiple of its size.
Value emitIsAligned(Builder &b, const Run &run, int64_t length);

/// Gives a vector, or for a length of 1 a scalar.
Value emitLoad(Builder &b, const Run &run, int64_t length);
/// Stores the elements, or combines them atomically. One atomic gives the old
/// element.
Value emitWrite(Builder &b, const Run &run, ValueRange elements);
void emitAsyncCopy(Builder &b, const Run &from, const Run &to, int64_t length);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_GPU_ELEMENTS_H
