//===- AsyncCopies.h - Copies that the author awaits ------------*- C++ -*-===//
//
// It is always right to finish a copy at once, but never to drop only some of
// the commits, by which the waits count.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TRANSFORMS_UTILS_ASYNCCOPIES_H
#define TILE_TRANSFORMS_UTILS_ASYNCCOPIES_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// Whether `op` is an `async` copy, or the loop that one has become.
bool isAsyncCopy(Operation *op);

/// Makes all such copies ordinary, and erases the commits and the waits.
void finishCopiesAtOnce(LaunchOp launch);
/// Does so unless the chip and the launch let them stay in flight.
void finishCopiesUnlessAwaitable(LaunchOp launch);

/// Turns those that `cp.async` can make into loops, and the rest into ordinary
/// copies. Each wait gets the tiles that may be in flight there.
void selectAsyncCopies(LaunchOp launch);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_UTILS_ASYNCCOPIES_H
