//===- Recompute.h - Rematerializing a loop's values ------------*- C++ -*-===//

#ifndef TILE_TRANSFORMS_UTILS_RECOMPUTE_H
#define TILE_TRANSFORMS_UTILS_RECOMPUTE_H

#include "Tile/Dialect/Builder.h"

namespace mlir::tile {

/// Whether pure ops compute `value` from counters and from values outside
/// `loop`.
bool canRecompute(Value value, Operation *loop);

/// Emits what such a value is in the first iteration of `loop`, and of any
/// parallel loop in it.
Value emitAtStart(Builder &b, Value value, Operation *loop);

/// Whether two accesses name one element in each thread, because their arrays
/// and indices are the same arithmetic on the same values. With `loop`, they
/// lie in different iterations of it, so those values must come from outside.
bool isSameElement(Operation *lhs, Operation *rhs, Operation *loop = nullptr);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_UTILS_RECOMPUTE_H
