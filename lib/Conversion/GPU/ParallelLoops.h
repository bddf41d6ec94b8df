//===- ParallelLoops.h - A thread's share of a parallel loop ----*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_GPU_PARALLELLOOPS_H
#define TILE_LIB_CONVERSION_GPU_PARALLELLOOPS_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// What a copy may spend on loads in flight.
enum class Registers : uint8_t {
  /// The kernel has accumulators.
  Scarce,
  Spare,
  /// No block is kept off an SM if a thread takes more.
  Plenty
};

/// Replaces `loop` by the iterations that its layout gives the running thread.
void distribute(ParallelOp loop, Registers registers);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_GPU_PARALLELLOOPS_H
