//===- Trends.h - How one index changes with another ------------*- C++ -*-===//

#ifndef TILE_ANALYSIS_TRENDS_H
#define TILE_ANALYSIS_TRENDS_H

#include "mlir/IR/Value.h"

namespace mlir::tile {

/// Only `Constant` is a proof. The next two take it that nothing overflows, and
/// that nothing is negative.
enum class Trend : uint8_t { Constant, Rising, Falling, Unknown };

/// What `value` does when a block's index `variable` grows, in the same trip of
/// every loop. It takes the tensors that are read to stay as they are.
Trend getTrend(Value value, Value variable);
/// The same for the number of trips of a counted loop, or the condition of a
/// branch.
Trend getTrendOfControl(Operation *op, Value variable);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_TRENDS_H
