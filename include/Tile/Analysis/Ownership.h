//===- Ownership.h - Which thread reaches an element of memory --*- C++ -*-===//

#ifndef TILE_ANALYSIS_OWNERSHIP_H
#define TILE_ANALYSIS_OWNERSHIP_H

#include "Tile/Analysis/Accesses.h"

namespace mlir::tile {

/// Whether different indices name different elements. The rows of a view with
/// strides may overlap, but the call refuses such an argument if it is written.
bool hasDistinctElements(Value array);

/// A rule that gives, from the indices of an element of one tensor or shared
/// tile, the only thread that reaches it. Statements with the same rule need no
/// barrier between their accesses, whatever iterations of outer loops run them.
class Ownership {
public:
  /// Nothing unless `loop` reaches `root` only by such a rule.
  static std::optional<Ownership> of(ParallelOp loop, Value root);
  /// For a copy that runs as a loop with `layout`.
  static std::optional<Ownership> of(CopyOp copy, FragmentLayoutAttr layout,
                                     Value root);

  bool operator==(const Ownership &) const = default;

private:
  /// An index is a sum of the loop's variables with these `weights`, which make
  /// them digits, plus an offset. What adds nothing to those digits is left
  /// out.
  struct Index {
    bool operator==(const Index &) const = default;

    Coordinates weights;
    int64_t constant = 0;
    SmallVector<std::pair<Value, int64_t>> terms;
  };

  static std::optional<Ownership> find(Operation *access, Value array,
                                       FragmentLayoutAttr layout,
                                       ArrayRef<int64_t> extents,
                                       std::vector<Index> indices);

  Value array;
  FragmentLayoutAttr layout;
  Coordinates extents;
  std::vector<Index> indices;
};

} // namespace mlir::tile

#endif // TILE_ANALYSIS_OWNERSHIP_H
