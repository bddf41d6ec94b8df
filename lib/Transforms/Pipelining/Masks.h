//===- Masks.h - Masks on a range of iterations -----------------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_PIPELINING_MASKS_H
#define TILE_LIB_TRANSFORMS_PIPELINING_MASKS_H

#include "Tile/Dialect/Builder.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

/// A comparison of two sums of multiples of a loop's counter and of a parallel
/// loop's variables. It hides nothing while it has its `plain` value.
class Mask {
public:
  /// The masks that choose a constant in the loop's parallel loops.
  static std::vector<Mask> find(scf::ForOp loop);

  arith::CmpIOp getComparison() const { return comparison; }
  bool getPlainValue() const { return plain; }
  /// Whether the plain (unmasked) iterations are the loop's first, and not its
  /// last.
  bool isPlainAtFirst() const {
    return sides[0].perIteration > sides[1].perIteration;
  }
  /// The number of the iteration with which the plain ones end, or begin, as an
  /// i64 from 0 to `iterations`. No iteration is plain if a side could wrap
  /// round.
  Value emitBoundary(Builder &b, Value iterations) const;

  /// Small enough that its product with a slope cannot overflow.
  static constexpr int64_t kMaxIterations = int64_t{1} << 31;

private:
  struct Side {
    Value value;
    int64_t perIteration = 0;
    /// The change as each variable goes from its first value to its last.
    SmallVector<int64_t> perVariable;
  };
  Mask(scf::ForOp loop, arith::CmpIOp comparison, bool plain)
      : loop(loop), comparison(comparison), plain(plain) {}
  static void follow(scf::ForOp loop, Value condition, bool plain,
                     std::vector<Mask> &masks);
  bool measure();

  scf::ForOp loop;
  arith::CmpIOp comparison;
  bool plain;
  /// The comparison is plain while the first side plus `gap` is at most the
  /// second.
  std::array<Side, 2> sides;
  int64_t gap = 0;
  bool isSigned = false;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_PIPELINING_MASKS_H
