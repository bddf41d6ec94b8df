//===- BulkCopies.h - TMA copies and matrix stores --------------*- C++ -*-===//

#ifndef TILE_TRANSFORMS_SELECTION_BULKCOPIES_H
#define TILE_TRANSFORMS_SELECTION_BULKCOPIES_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// The one test for TMA, on a chip that has it. Says why TMA cannot take a copy
/// to or from a tensor whose other side is `tile`, or nothing if it can.
std::string findTmaObstacle(CopyOp copy, SharedType tile);
/// The map for such a copy that has no obstacle.
Value getTensorMap(CopyOp copy, SharedType tile);
/// Finds or creates the tensor map, just before `launch`.
Value getTensorMap(LaunchOp launch, Location loc, Value tensor,
                   TensorMapType type);
/// Replaces a copy between a tensor and a shared tile that has no obstacle.
void convertToTma(CopyOp copy);
/// Lets `store`, which stands before `copy`, do its work. A TMA store faults at
/// a negative origin, so `copy` stays for that case if it can arise.
void replaceByTmaStore(CopyOp copy, Operation *store);

/// Replaces a copy by `tile.store_matrix`, if that op can do the copy.
void tryMatrixStore(CopyOp copy);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_SELECTION_BULKCOPIES_H
