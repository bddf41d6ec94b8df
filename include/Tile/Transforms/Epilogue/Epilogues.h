//===- Epilogues.h - Stores of accumulators to tensors ----------*- C++ -*-===//

#ifndef TILE_TRANSFORMS_EPILOGUE_EPILOGUES_H
#define TILE_TRANSFORMS_EPILOGUE_EPILOGUES_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// The copies from an accumulator's layout to a tensor.
SmallVector<CopyOp> findEpilogues(LaunchOp launch);

/// A tile that can stage the whole of `store`.
SharedType getWholeStaging(CopyOp store);
/// A tile with `buffers` buffers for each warp, if TMA can take `store` in
/// pieces.
SharedType getPieceStaging(CopyOp store, int64_t buffers);

/// The fewest bytes with which all of the launch's epilogues can be staged.
int64_t countLeastStagingBytes(LaunchOp launch);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_EPILOGUE_EPILOGUES_H
