//===- FragmentLayouts.h - Choosing which thread holds what -----*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_SELECTION_FRAGMENTLAYOUTS_H
#define TILE_LIB_TRANSFORMS_SELECTION_FRAGMENTLAYOUTS_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// Gives a layout to every fragment and parallel loop that has none. Where the
/// rules disagree the first wins, and the caller must add a layout conversion.
///
/// 1. An accumulator has its instruction's layout, and any other fragment or
///    loop keeps a layout that the author has given it.
/// 2. A loop that visits each element of a fragment once takes the fragment's
///    layout.
/// 3. A fragment that a loop indexes by its variables takes the loop's layout,
///    and the result of a reduction its source's, projected.
/// 4. When those rules give no more, a gemm's operand without a layout takes
///    the layout that the instruction reads.
/// 5. A fragment of which a loop reaches only a part, such as one row, takes a
///    layout that suits the loop, with the rest in registers. A small one that
///    all threads read is replicated.
/// 6. After that the largest loop or fragment without a layout is laid out for
///    coalescing, since smaller layouts can be projected from a larger one, but
///    not the reverse.
///
/// If that leaves conversions, or reductions across warps, rules 5 and 6 are
/// tried again from other layouts for the two sides of each, and the cheapest
/// outcome for the kernel is kept.
void chooseFragmentLayouts(LaunchOp launch);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SELECTION_FRAGMENTLAYOUTS_H
