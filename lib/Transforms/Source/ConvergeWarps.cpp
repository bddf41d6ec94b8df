//===- ConvergeWarps.cpp - Warp ops that every lane runs ------------------===//

#include "Tile/Dialect/Internals.h"
#include "Tile/Hardware/Chip.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Predication.h"
#include "Tile/Transforms/Utils/Prerequisites.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CONVERGEWARPSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Both lanes of a pair combine the same two values, so all get the same bits.
static void expandToShuffles(ReduceLanesOp reduce) {
  tile::Builder b(reduce);
  Value total = reduce.getValue();
  for (int64_t bit = getChip(reduce).warpSize / 2; bit != 0; bit /= 2)
    total = b.combine(
        reduce.getCombiner(), total,
        ShuffleOp::create(b, /*butterfly=*/true, total, b.index(bit)));
  IRRewriter(b).replaceOp(reduce, total);
}

static LogicalResult convergeWarps(LaunchOp launch) {
  for (ThreadsOp threads : collect<ThreadsOp>(launch))
    convergeWarpOps(threads, Uniformity::Warp);
  llvm::for_each(collect<ReduceLanesOp>(launch), expandToShuffles);
  return success();
}

namespace {
struct ConvergeWarpsPass
    : tile::impl::ConvergeWarpsPassBase<ConvergeWarpsPass> {
  void runOnOperation() override {
    if (!holdsWarpOp(getOperation()))
      return markAllAnalysesPreserved();
    if (failed(forEachLaunch(getOperation(), Progress::Specialized,
                             convergeWarps)))
      signalPassFailure();
  }
};
} // namespace
