//===- ImplicitBarriers.h - The barriers that SIMT code implies -*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_SOURCE_IMPLICITBARRIERS_H
#define TILE_LIB_TRANSFORMS_SOURCE_IMPLICITBARRIERS_H

#include "Tile/Analysis/Uniformity.h"

namespace mlir::tile {

/// Puts a `tile.sync_threads` between each two accesses of a tile that may be a
/// hazard between threads, as TileLang would. Barriers go only where all
/// threads pass. An extra one costs time; the simulator finds a missing one.
void insertImplicitBarriers(SimtOp simt, const UniformityAnalysis &analysis);

/// Does the same within each branch that selects threads by their numbers. The
/// block must then be made to pass those barriers together.
void insertBarriersInBranches(SimtOp simt);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SOURCE_IMPLICITBARRIERS_H
