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

static LogicalResult convergeWarps(LaunchOp launch) {
  for (ThreadsOp threads : collect<ThreadsOp>(launch))
    convergeWarpOps(threads, Uniformity::Warp);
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
