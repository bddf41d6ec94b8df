//===- Slopes.h - Sums of multiples of loops' variables ---------*- C++ -*-===//

#ifndef TILE_TRANSFORMS_UTILS_SLOPES_H
#define TILE_TRANSFORMS_UTILS_SLOPES_H

#include "Tile/Dialect/Builder.h"

namespace mlir::tile {

inline constexpr int64_t kMaxSlope = int64_t{1} << 24;

/// Of an integer or an index.
unsigned getWidth(Value value);

/// How much `value` grows with `variable`, modulo its width. Nothing unless
/// that is a constant of at most kMaxSlope, and `value` can be computed again
/// outside `loop`, which carries no values.
std::optional<int64_t> findSlope(Value value, Value variable, Operation *loop);

/// Such a value in the first iteration of `loop`, and of any parallel loop in
/// it.
Value emitAtStart(Builder &b, Value value, Operation *loop);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_UTILS_SLOPES_H
