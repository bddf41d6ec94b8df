//===- Lanes.h - Exchanges between the lanes of a warp ----------*- C++ -*-===//

#ifndef TILE_CONVERSION_COMMON_LANES_H
#define TILE_CONVERSION_COMMON_LANES_H

#include "Tile/Dialect/Builder.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::tile {

/// A shuffle of any scalar across the whole warp. `lane` is an i32.
Value emitShuffle(Builder &b, Value value, Value lane, gpu::ShuffleMode mode);

/// Combines each of `values` over the lanes whose numbers differ only in
/// `laneBits`.
void reduceAcrossLanes(Builder &b, Combiner combiner,
                       MutableArrayRef<Value> values, int64_t laneBits);

/// Replaces `shuffle` by those of `gpu`.
void lowerShuffle(ShuffleOp shuffle);

} // namespace mlir::tile

#endif // TILE_CONVERSION_COMMON_LANES_H
