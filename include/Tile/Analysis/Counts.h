//===- Counts.h - How often each op runs in one call ------------*- C++ -*-===//
//
// The counts are those of the middle block of each grid, in the middle
// iteration of each loop, which is the mean if they grow evenly. They are
// guesses where they depend on data: both arms of such a branch count, and such
// a loop has 16 iterations.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_ANALYSIS_COUNTS_H
#define TILE_ANALYSIS_COUNTS_H

#include "Tile-c/Runtime.h"
#include "Tile/Analysis/Evaluator.h"
#include "Tile/Dialect/Tile.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tile {

class Counts {
public:
  /// Reads the sizes of the tensors and the values of the scalars in
  /// `arguments`, which must have the function's types and ranks.
  Counts(func::FuncOp function, ArrayRef<TileTensor> arguments);

  /// How often a block runs `op`, or the host does. A parallel loop counts as
  /// one iteration.
  double getRuns(Operation *op) const { return runs.lookup(op); }
  /// The same, but counts every iteration of a parallel loop, and for an op on
  /// tiles every element of its largest tile.
  double getPoints(Operation *op) const;

  SmallVector<int64_t, 3> getGrid(LaunchOp launch);
  /// Each point of a persistent grid counts as a block.
  double countBlocks(LaunchOp launch);
  /// Binds the evaluator to the indices of the block that starts as `number`.
  void selectBlock(LaunchOp launch, int64_t number);
  /// An unknown size is INT64_MAX.
  SmallVector<int64_t> getSizes(Value tensor);

  /// Binds loop counters and block indices to their middle values.
  Evaluator evaluator;

private:
  void visit(Region &region, double count);
  double countIterations(LoopLikeOpInterface loop);

  ArrayRef<TileTensor> arguments;
  DenseMap<Operation *, double> runs;
};

} // namespace mlir::tile

#endif // TILE_ANALYSIS_COUNTS_H
