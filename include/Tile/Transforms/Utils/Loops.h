//===- Loops.h - Moving work out of loops -----------------------*- C++ -*-===//

#ifndef TILE_TRANSFORMS_UTILS_LOOPS_H
#define TILE_TRANSFORMS_UTILS_LOOPS_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// The outermost serial loop that work on `tile` can leave from `statement`, or
/// null. `canLeave` is asked of each loop and branch on the way out.
Operation *findLoopToLeave(Operation *statement, Value tile,
                           function_ref<bool(Operation *)> canLeave);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_UTILS_LOOPS_H
