//===- MultiBuffering.h - Multi-buffering of loads in a ring ----*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_PIPELINING_MULTIBUFFERING_H
#define TILE_LIB_TRANSFORMS_PIPELINING_MULTIBUFFERING_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// The statement that first uses the tile that `load` fills, or else the load
/// itself.
Operation *findConsumer(Operation *load);

/// Makes `loads`, which have one consumer, fill a slot of `ring`. Within
/// `scope` the slot then stands for their tiles, and is released after its last
/// use.
ProduceOp routeThroughRing(Value ring, ArrayRef<Operation *> loads,
                           Operation *scope);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_PIPELINING_MULTIBUFFERING_H
