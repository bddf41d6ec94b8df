//===- OverlapLaunches.cpp - Programmatic dependent launch ----------------===//

#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_OVERLAPLAUNCHESPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static LogicalResult overlapLaunches(LaunchOp launch) {
  if (!getChip(launch).overlapsLaunches ||
      !collect<AwaitLaunchOp>(launch).empty())
    return success();
  auto b = OpBuilder::atBlockBegin(launch.getBody());
  AwaitLaunchOp::create(b, launch.getLoc());
  remarkApplied(launch.getLoc(), topic::kOverlapLaunches,
                "the kernel may start while the one before it is ending");
  return success();
}

namespace {
struct OverlapLaunchesPass
    : tile::impl::OverlapLaunchesPassBase<OverlapLaunchesPass> {
  void runOnOperation() override {
    if (failed(forEachLaunch(getOperation(), Progress::Specialized,
                             overlapLaunches)))
      signalPassFailure();
  }
};
} // namespace
