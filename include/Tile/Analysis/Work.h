//===- Work.h - Any launch in the terms of the cost model -------*- C++ -*-===//

#ifndef TILE_ANALYSIS_WORK_H
#define TILE_ANALYSIS_WORK_H

#include "Tile/Analysis/Counts.h"
#include "Tile/Hardware/Cost.h"

namespace mlir::tile {

/// Every decision must have been made: the launch's instructions,
/// multi-buffering, warp specialization and the order of its blocks.
Work measureWork(LaunchOp launch, Counts &counts);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_WORK_H
