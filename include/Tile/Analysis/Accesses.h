//===- Accesses.h - What an op reads and writes -----------------*- C++ -*-===//
//
// One account of memory serves the schedule, the live ranges, the waits and the
// barriers. It is drawn from the ops' memory effects; an op that declares none
// touches everything.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_ANALYSIS_ACCESSES_H
#define TILE_ANALYSIS_ACCESSES_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// A piece of memory, named by its allocation.
struct Memory {
  static constexpr int kAllParts = -1;

  /// Looks through views, tensor maps and the slots of rings.
  static Memory of(Value value);

  bool isTensor() const {
    return root && isa<BaseMemRefType, TensorMapType>(root.getType());
  }
  bool isFragment() const { return root && isa<FragmentType>(root.getType()); }
  bool operator==(const Memory &) const = default;

  /// A tile, a ring or a tensor. Null stands for all memory.
  Value root;
  /// Which tile of a ring, in any slot.
  int part = kAllParts;
};

/// Whether two pieces may share a byte. Shared tiles do if they have been
/// placed at overlapping offsets. Other distinct allocations never do, nor
/// distinct arguments, unless the module calls their function.
bool mayOverlap(Memory lhs, Memory rhs);

/// The path by which an access reaches memory.
enum class Proxy : uint8_t { Generic, Async };

struct Access {
  bool operator==(const Access &) const = default;

  Memory memory;
  bool isWrite;
  Proxy proxy;
};

/// The accesses of `op` and of all that it holds.
SmallVector<Access> getAccesses(Operation *op);

/// Whether the order of two accesses matters.
bool conflicts(const Access &lhs, const Access &rhs);

/// The first memory of `lhs` in which its order with `rhs` matters.
std::optional<Memory> findConflict(Operation *lhs, Operation *rhs);
inline bool conflict(Operation *lhs, Operation *rhs) {
  return findConflict(lhs, rhs).has_value();
}

bool mayRead(Operation *op, Memory memory);
bool mayWrite(Operation *op, Memory memory);
/// Whether `op` may write `memory`, or waits for another role or for a copy
/// that may.
bool mayChangeDuring(Operation *op, Memory memory);

/// Whether `op` certainly replaces every element of `tile` without reading it.
bool overwrites(Operation *op, Value tile);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_ACCESSES_H
