//===- ParallelLoops.h - A thread's share of a parallel loop ----*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_GPU_PARALLELLOOPS_H
#define TILE_LIB_CONVERSION_GPU_PARALLELLOOPS_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// Replaces `loop` by the iterations that its layout gives the running thread.
/// With `hasSpareRegisters`, a copy keeps more loads in flight.
void distribute(ParallelOp loop, bool hasSpareRegisters);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_GPU_PARALLELLOOPS_H
