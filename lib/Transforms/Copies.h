//===- Copies.h - Making copies and choosing their form ---------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_COPIES_H
#define TILE_LIB_TRANSFORMS_COPIES_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// Allocates a shared tile at the top of `launch`.
Value allocateShared(LaunchOp launch, Location loc, ArrayRef<int64_t> shape,
                     Type elementType, SharedLayoutAttr layout = {});
/// The same for a fragment.
Value allocateFragment(LaunchOp launch, Location loc, ArrayRef<int64_t> shape,
                       Type elementType, FragmentLayoutAttr layout = {});
/// A shared tile of the shape and type of `tile`, in the launch of `user`.
Value allocateSharedLike(Operation *user, Value tile);
/// Makes a gemm read a shared copy of a fragment, and remarks on why.
void moveOperandToShared(OpOperand &operand, StringRef reason);

/// The conflict-free layout of a shared tile that no gemm constrains.
SharedLayoutAttr getPlainSharedLayout(ArrayRef<int64_t> shape,
                                      Type elementType);

/// A layout that makes the widest accesses to the arrays that `ops` touch.
FragmentLayout getCoalescedLayout(LaunchOp launch, ArrayRef<int64_t> shape,
                                  ArrayRef<Operation *> ops);

/// Replace the op by the parallel loop that defines it, with no layout.
ParallelOp expandToLoop(CopyOp copy);
ParallelOp expandToLoop(FillOp fill);
/// The same for either op. If its tiles have layouts, the loop takes its
/// fragment's, or a coalesced one.
ParallelOp expandWithLayout(Operation *copyOrFill);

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

#endif // TILE_LIB_TRANSFORMS_COPIES_H
