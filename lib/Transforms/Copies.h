//===- Copies.h - Making copies and choosing their form ---------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_COPIES_H
#define TILE_LIB_TRANSFORMS_COPIES_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// Allocates a shared tile at the top of `launch`.
Value allocateShared(LaunchOp launch, Location loc, ArrayRef<int64_t> shape,
                     Type elementType, SharedLayoutAttr layout);

/// The conflict-free layout of a shared tile that no gemm constrains.
SharedLayoutAttr getPlainSharedLayout(ArrayRef<int64_t> shape,
                                      Type elementType);

/// A layout that makes the widest accesses to the arrays that `ops` touch.
FragmentLayout getCoalescedLayout(LaunchOp launch, ArrayRef<int64_t> shape,
                                  ArrayRef<Operation *> ops);

/// Replace the op by the parallel loop that defines it, with no layout.
ParallelOp expandToLoop(CopyOp copy);
ParallelOp expandToLoop(FillOp fill);

/// The one test for TMA. Says why it cannot take a copy between a tensor and a
/// shared tile, or nothing if it can.
std::string findTmaObstacle(CopyOp copy);
/// Replaces a copy that has no obstacle.
void convertToTma(CopyOp copy);

/// Whether a fragment is made of the matrices that tensor cores produce.
bool isMadeOfMatrices(Value fragment);
/// Replaces a copy by `tile.store_matrix`, if that can do it.
void tryMatrixStore(CopyOp copy);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_COPIES_H
