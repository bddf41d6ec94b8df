//===- BankConflicts.h - Shared layouts for walks down columns --*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_SELECTION_BANKCONFLICTS_H
#define TILE_LIB_TRANSFORMS_SELECTION_BANKCONFLICTS_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// A swizzle spreads eight neighbouring rows over the banks. In a transpose,
/// neighbouring lanes read rows that lie further apart, so this stores those
/// rows next to one another. Nothing unless it halves the cycles that the
/// accesses take in `plain`. Needs the layouts of loops and fragments.
std::optional<SharedLayout> interleaveRows(SharedOp tile,
                                           const SharedLayout &plain);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SELECTION_BANKCONFLICTS_H
