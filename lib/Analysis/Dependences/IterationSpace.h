//===- IterationSpace.h - A value in each iteration of a loop ---*- C++ -*-===//

#ifndef TILE_LIB_ANALYSIS_DEPENDENCES_ITERATIONSPACE_H
#define TILE_LIB_ANALYSIS_DEPENDENCES_ITERATIONSPACE_H

#include "Tile/Dialect/Tile.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <deque>

namespace mlir::tile {

/// The iterations of a parallel loop, and of the `scf.for` loops in it. Each
/// variable and counter is an axis.
class IterationSpace {
public:
  /// The iteration's number along each axis.
  using Point = SmallVector<int64_t, 8>;

  /// How much a table's numbers say of the values at run time.
  enum class Fidelity : uint8_t {
    Exact,
    /// The numbers hold if each run-time value that no iteration changes is
    /// some large number. Those values only shift the result.
    Shifted,
    /// The same, but other values may make other iterations alike.
    Sampled,
    /// The numbers are hashes, and equal where the values are sure to be equal.
    Hashed,
  };

  /// A value at each point of the axes that it depends on.
  struct Table {
    int64_t operator[](const Point &point) const;
    bool dependsOn(size_t axis) const { return llvm::is_contained(axes, axis); }

    SmallVector<size_t, 4> axes;
    SmallVector<int64_t, 4> extents;
    std::vector<int64_t> numbers;
    Fidelity fidelity = Fidelity::Exact;
  };

  /// A run-time value that no iteration changes, and the number to take for it.
  using Binding = std::pair<Value, int64_t>;

  /// What becomes of an inner loop whose length is unknown or too great.
  enum class LongLoops : uint8_t {
    /// Its first iterations stand for all.
    Truncate,
    /// Its counter is an unknown value.
    Hash,
  };

  /// The space includes the counters of the loops round `accesses`.
  IterationSpace(ParallelOp loop, ArrayRef<Operation *> accesses,
                 ArrayRef<Binding> bindings = {},
                 LongLoops longLoops = LongLoops::Truncate);

  /// The most points at which one access is evaluated. That many take about
  /// half a second.
  static constexpr double kMaxPoints = 1 << 18;

  /// False if the loop is so long that only its first iterations are here.
  bool isWhole() const;
  Point getOrigin() const { return Point(extents.size()); }
  /// The axes of the parallel loop, which come first.
  SmallVector<size_t> getParallelAxes() const;
  /// The axes of the `scf.for` loops round `op`.
  SmallVector<size_t> getInnerAxes(Operation *op) const;
  /// Moves `point` through all values of `axes`, the last one fastest.
  void sweep(ArrayRef<size_t> axes, Point &point,
             function_ref<void()> visit) const;

  const Table &tabulate(Value value);

private:
  void addCounter(scf::ForOp inner);
  Table makeAxis(size_t axis) const;
  Table combine(ArrayRef<const Table *> inputs, Fidelity fidelity,
                function_ref<int64_t(ArrayRef<int64_t>)> compute) const;
  Table hash(Value value, ArrayRef<const Table *> inputs) const;
  std::optional<Table> fold(Operation *op, ArrayRef<const Table *> inputs);
  Table tabulateCounter(scf::ForOp inner, size_t axis);
  Table compute(Value value);

  mutable ParallelOp loop;
  /// The variable or counter of each axis.
  SmallVector<Value> variables;
  SmallVector<int64_t> extents;
  LongLoops longLoops;
  std::deque<Table> storage;
  DenseMap<Value, const Table *> tables;
};

} // namespace mlir::tile

#endif // TILE_LIB_ANALYSIS_DEPENDENCES_ITERATIONSPACE_H
