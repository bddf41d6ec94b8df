//===- Slots.h - Stepping through a ring ------------------------*- C++ -*-===//

#ifndef TILE_CONVERSION_COMMON_SLOTS_H
#define TILE_CONVERSION_COMMON_SLOTS_H

#include "Tile/Dialect/Builder.h"

namespace mlir::tile {

/// A per-thread variable, which LLVM keeps in a register.
struct Variable {
  /// `prologue` must be in the kernel's entry block, before any branch.
  static Variable create(Builder &prologue, TypedAttr initial);
  Value get(Builder &b) const;
  void set(Builder &b, Value value) const;

  Value cell;
};

Value emitNextSlot(Builder &b, RingOp ring, Value slot);
Value emitArenaOffset(Builder &b, RingOp ring, Value slot, size_t tile);
/// Binds `tiles` to the storage of the ring's slot at the index `slot`.
void bindSlot(Builder &b, RingOp ring, Value slot, ValueRange tiles);

/// Lowers a `by_threads` ring to slot counters. Its waits are separate ops.
void lowerCopiedRing(Builder &prologue, RingOp ring);

} // namespace mlir::tile

#endif // TILE_CONVERSION_COMMON_SLOTS_H
