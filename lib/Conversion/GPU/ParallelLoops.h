//===- ParallelLoops.h - A thread's share of a parallel loop ----*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_GPU_PARALLELLOOPS_H
#define TILE_LIB_CONVERSION_GPU_PARALLELLOOPS_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// Replaces `loop` by the iterations that its layout gives the running thread.
void distribute(ParallelOp loop);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_GPU_PARALLELLOOPS_H
