//===- Copies.h - Copies as loops, and their layouts ------------*- C++ -*-===//

#ifndef TILE_TRANSFORMS_UTILS_COPIES_H
#define TILE_TRANSFORMS_UTILS_COPIES_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// Makes a gemm read a shared copy of a fragment, and remarks on why.
LogicalResult moveOperandToShared(OpOperand &operand, StringRef reason);
/// Reports a gemm that cannot read a copy of its operand, as `reason` demands.
LogicalResult refuseCopyIfAsync(GemmOp gemm, StringRef reason);

/// Reports a copy that cannot do without TMA, as `reason` demands.
LogicalResult refuseIfMulticast(CopyOp copy, StringRef reason);

/// The conflict-free layout of a shared tile that no gemm constrains.
SharedLayoutAttr getPlainSharedLayout(ArrayRef<int64_t> shape,
                                      Type elementType);

/// A layout for the threads that run `owner`, which makes the widest accesses
/// to the arrays that `ops` touch.
FragmentLayout getCoalescedLayout(Operation *owner, ArrayRef<int64_t> shape,
                                  ArrayRef<Operation *> ops);

/// Replace the op by the parallel loop that defines it, with no layout.
ParallelOp expandToLoop(CopyOp copy);
ParallelOp expandToLoop(FillOp fill);
/// For the loop of either op: the layout of its fragment, or else a coalesced
/// one. Null if its tiles have no layouts.
FragmentLayoutAttr chooseLoopLayout(Operation *op);
/// Replaces either op by its loop, with that layout.
ParallelOp expandWithLayout(Operation *copyOrFill);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_UTILS_COPIES_H
