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

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_UTILS_RECOMPUTE_H
