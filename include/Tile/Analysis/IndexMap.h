//===- IndexMap.h - Indices that only move digits ---------------*- C++ -*-===//
//
// Reshapes, slices, `x[i, 2 * j + v]` and `s[j / 128]` all cut a loop's
// variables into digits, and put each digit at a place of its own in an index.
// A layout is made of digits too, so it can be carried through such an access
// in either direction, and the fragment then stays in registers.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_ANALYSIS_INDEXMAP_H
#define TILE_ANALYSIS_INDEXMAP_H

#include "Tile/Dialect/Tile.h"

#include <optional>

namespace mlir::tile {

class IndexMap {
public:
  /// The term `source / stride % extent * weight` of the index of `dim`.
  struct Piece {
    /// A variable of the parallel loop, or the counter of a short loop in it.
    Value source;
    int64_t stride;
    int64_t extent;
    int dim;
    int64_t weight;
  };

  /// Nothing unless the indices of `access`, in a parallel loop, are such sums,
  /// and are in range.
  static std::optional<IndexMap> of(Operation *access);

  ArrayRef<Piece> getPieces() const { return pieces; }
  /// The constant term of each index.
  ArrayRef<int64_t> getOffsets() const { return offsets; }
  /// The number of the loop's variable that `piece` is part of, or nothing.
  std::optional<int> findVariable(const Piece &piece) const;

  /// Whether no two iterations reach one element.
  bool usesEveryDigit() const;
  /// Whether the iterations reach every element.
  bool spansArray() const;

  /// The layout of the array in which each thread holds what its iterations
  /// reach, if digits can express it.
  std::optional<FragmentLayout>
  pushToArray(const FragmentLayout &iterations) const;
  /// The layout of the loop that runs each iteration where its element is.
  std::optional<FragmentLayout>
  pullToLoop(const FragmentLayout &elements) const;

private:
  ParallelOp loop;
  ArrayRef<int64_t> shape;
  SmallVector<Piece> pieces;
  Coordinates offsets;
};

/// The iterations of a loop whose counter may index registers, since it is
/// unrolled.
inline constexpr int64_t kMaxUnrolledIterations = 64;

} // namespace mlir::tile

#endif // TILE_ANALYSIS_INDEXMAP_H
