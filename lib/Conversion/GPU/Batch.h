//===- Batch.h - Iterations that a thread runs side by side -----*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_GPU_BATCH_H
#define TILE_LIB_CONVERSION_GPU_BATCH_H

#include "Tile/Dialect/Builder.h"
#include "mlir/IR/IRMapping.h"

#include <numeric>

namespace mlir::tile {

struct Iteration {
  SmallVector<Value> lookUp(ValueRange own) const {
    return llvm::map_to_vector(
        own, [&](Value value) { return values.lookupOrDefault(value); });
  }
  /// The mask of an iteration that is not real may be poison, which `and` would
  /// pass on.
  Value emitIsActive(Builder &b) const {
    return b.select(isReal, mask, b.boolean(false));
  }

  /// The iteration's offset from the thread's first one.
  Coordinates offset;
  /// False where the layout reaches past the extents.
  Value isReal;
  /// False where the iteration does not take the branches round the current op.
  Value mask;
  IRMapping values;
};

/// Iterations that differ only in the leading digits of a layout's registers.
using Batch = MutableArrayRef<Iteration>;

/// A thread runs this many iterations side by side, op by op. Their loads are
/// then in flight together, and their temporaries still fit in registers.
inline constexpr int64_t kMaxBatch = 32;

/// The largest batch up to `limit`, a power of two, that cuts no run of a load
/// or a store.
inline int64_t chooseBatch(ArrayRef<Digit> registers, int64_t limit) {
  int64_t batch = 1;
  for (const Digit &digit : registers) {
    int64_t run = batch == 1 ? std::gcd(digit.extent, limit) : 1;
    int64_t part = std::min(digit.extent, limit / batch);
    while (digit.extent % part != 0 || part % run != 0)
      --part;
    batch *= part;
    if (part != digit.extent)
      break;
  }
  return batch;
}

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_GPU_BATCH_H
