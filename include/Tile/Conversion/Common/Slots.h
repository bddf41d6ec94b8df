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
/// Makes `tiles` those of the index `slot`.
void bindSlot(Builder &b, RingOp ring, Value slot, ValueRange tiles);

/// The waits stand apart from a ring that threads fill, so it only counts.
void lowerCopiedRing(Builder &prologue, RingOp ring);

} // namespace mlir::tile

#endif // TILE_CONVERSION_COMMON_SLOTS_H
