//===- FragmentLayouts.h - Choosing which thread holds what -----*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_SELECTION_FRAGMENTLAYOUTS_H
#define TILE_LIB_TRANSFORMS_SELECTION_FRAGMENTLAYOUTS_H

#include "Tile/Dialect/Tile.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tile {

/// The accesses of single elements of fragments in `op`, by fragment.
llvm::MapVector<Value, SmallVector<Operation *>> getFragmentUses(Operation *op);

/// Gives a layout to every fragment and parallel loop that has none. Where the
/// rules disagree the first wins, and the caller must convert.
///
/// 1. An accumulator has its instruction's layout, and else what the author has
///    given a fragment or a loop stays.
/// 2. A loop that visits each element of a fragment once takes its layout.
/// 3. A fragment that a loop indexes by its variables takes the loop's layout,
///    and the result of a reduction its source's, projected.
/// 4. When those rules give no more, an open operand of a gemm takes the layout
///    that the instruction reads.
/// 5. After that the largest open loop or fragment is laid out for coalescing,
///    since smaller ones follow from it but not it from them.
void chooseFragmentLayouts(LaunchOp launch);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SELECTION_FRAGMENTLAYOUTS_H
