//===- Uniformity.h - Which threads agree on a value ------------*- C++ -*-===//
//
// Divergence analysis of per-thread code: the body of a `tile.simt` or a
// `tile.threads`. Divergence starts at the thread's number, atomics and warp
// ops, and spreads to results through operands, to what a loop or a branch
// carries through its bounds or condition, and to a local array through any
// store.
//
// A load of a tile or a tensor is as uniform as its indices, since no thread
// may write an element that another reads between two barriers.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_ANALYSIS_UNIFORMITY_H
#define TILE_ANALYSIS_UNIFORMITY_H

#include "Tile/Dialect/Tile.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

namespace mlir::tile {

/// The largest groups of threads whose members agree. A warpgroup is four
/// warps. In a role, the block is the role's threads.
enum class Uniformity : uint8_t { Block, Warpgroup, Warp, Thread };

StringRef stringifyUniformity(Uniformity uniformity);

/// An element of the lattice, with its reason.
struct Divergence {
  /// Keeps the less uniform of the two.
  void join(const Divergence &other) {
    if (other.uniformity > uniformity)
      *this = other;
  }
  explicit operator bool() const { return uniformity != Uniformity::Block; }

  /// `Block` means more than agreement: no thread's number went into the value,
  /// so the block can compute it outside per-thread code.
  Uniformity uniformity = Uniformity::Block;
  /// Where the divergence starts: the thread's number, the result of an atomic,
  /// or a local array. Null if there is none.
  Value source;
};

/// Whether all threads of the block run `op` together, which makes it a barrier
/// of per-thread code.
bool isBlockWide(Operation *op);

/// `op`, and the terminators of its regions.
SmallVector<Operation *> listBranches(Operation *op);
/// Their operands that become arguments or results. The others choose the path
/// through `op`.
RegionBranchSuccessorMapping getForwarded(Operation *op);

/// The answers hold until an op is erased. Later ops count as uniform.
class UniformityAnalysis {
public:
  /// The result of a load, or the elements of a local array, for which
  /// `isPerThread` holds count as different in each thread. With `within`,
  /// only the threads that enter its regions count.
  explicit UniformityAnalysis(Operation *threadCode,
                              function_ref<bool(Operation *)> isPerThread = {},
                              Operation *within = nullptr);

  /// The divergence among the threads that compute `value`. For a local array,
  /// that of its elements. The variables of a parallel loop are uniform unless
  /// it matters which thread runs an iteration.
  Divergence get(Value value) const { return values.lookup(value); }
  /// The divergence of whether threads run `op`, and of the operands that they
  /// give it. For a loop or a branch, of the path that they take through it.
  Divergence get(Operation *op) const { return ops.lookup(op); }
  /// The divergence of whether threads reach `op`.
  Divergence getControl(Operation *op) const { return get(op->getParentOp()); }

private:
  DenseMap<Value, Divergence> values;
  DenseMap<Operation *, Divergence> ops;
};

} // namespace mlir::tile

#endif // TILE_ANALYSIS_UNIFORMITY_H
