//===- BulkCopies.h - Copies that have an instruction -----------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_BULKCOPIES_H
#define TILE_LIB_TRANSFORMS_BULKCOPIES_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// The one test for TMA, on a chip that has it. Says why it cannot take a copy
/// between a tensor and a shared tile, or nothing if it can.
std::string findTmaObstacle(CopyOp copy);
/// Replaces a copy that has no obstacle.
void convertToTma(CopyOp copy);

/// Whether a fragment is made of the matrices that tensor cores produce.
bool isMadeOfMatrices(Value fragment);
/// Replaces a copy by `tile.store_matrix`, if that can do it.
void tryMatrixStore(CopyOp copy);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_BULKCOPIES_H
