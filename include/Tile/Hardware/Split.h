//===- Split.h - Sharing an accumulator among threads -----------*- C++ -*-===//

#ifndef TILE_HARDWARE_SPLIT_H
#define TILE_HARDWARE_SPLIT_H

#include "Tile/Hardware/Chip.h"

namespace mlir::tile {

/// A way to cut an accumulator among the groups of threads that issue an
/// instruction together.
struct Split {
  /// The elements that the groups together read for each position along K, in
  /// an accumulator of `m` x `width`.
  int64_t countReadsOfA(const MatrixInstruction &instruction, int64_t m,
                        int64_t width) const;
  int64_t countReadsOfB(const MatrixInstruction &instruction, int64_t m,
                        int64_t width) const;

  int64_t rows;
  int64_t columns;
  /// How many groups redundantly compute each part.
  int64_t copies;
  /// The widest instruction that tiles one part.
  int64_t n;
};

/// The splits that cover `m` x `n` exactly with the fewest `copies`. Those with
/// the most rows come first.
SmallVector<Split> listSplits(const Chip &chip,
                              const MatrixInstruction &instruction, int64_t m,
                              int64_t n, int64_t threads);

/// The first split that reads the fewest operand elements.
Split findLeastReading(ArrayRef<Split> splits,
                       const MatrixInstruction &instruction, int64_t m,
                       int64_t n);

} // namespace mlir::tile

#endif // TILE_HARDWARE_SPLIT_H
