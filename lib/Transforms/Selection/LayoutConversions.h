//===- LayoutConversions.h - Fragments through shared memory ----*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_SELECTION_LAYOUTCONVERSIONS_H
#define TILE_LIB_TRANSFORMS_SELECTION_LAYOUTCONVERSIONS_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// Makes each statement work on a shared copy of the fragments that it cannot
/// reach in registers.
LogicalResult addLayoutConversions(LaunchOp launch);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SELECTION_LAYOUTCONVERSIONS_H
