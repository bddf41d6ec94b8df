//===- Schedule.cpp - Decide which loads run ahead ------------------------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/LiveRanges.h"
#include "Tile/Analysis/Scalars.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SCHEDULEPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Why a load must stay in its place in `loop`, or nothing. The loop means the
/// serial loop, so a load may start early, into a fresh version, only if:
///
/// 1. it is asynchronous, and runs exactly once a trip;
/// 2. nothing needs the tile's old value, earlier in the trip or afterwards;
/// 3. its source and its indices will be the same by the time that it is due.
static StringRef findObstacle(Operation *op, PipelinedOp loop) {
  auto load = dyn_cast<TmaLoadOp>(op);
  if (!load)
    return "only TMA loads are asynchronous";
  if (load->getParentOp() != loop)
    return "it is under a condition or in an inner loop";
  if (findFirstUser(*loop.getBody(), load.getTile()) != load)
    return "the loop uses its tile earlier in the trip";
  if (isLiveOut(load.getTile(), loop))
    return "its tile is read after the loop";
  if (mayWrite(loop, Memory::of(load.getMap())))
    return "the loop writes its source";
  SetVector<Operation *> slice;
  if (failed(collectTimelessSlice(load.getOrigin(), loop, slice)))
    return "its indices depend on data that the loop may change";
  return {};
}

static bool loadsTile(Operation *op) {
  if (auto copy = dyn_cast<CopyOp>(op))
    return copy.getSource() == copy.getTensor();
  return isa<TmaLoadOp>(op);
}

static LogicalResult schedule(LaunchOp launch) {
  launch.walk([](Operation *op) {
    auto loop = op->getParentOfType<PipelinedOp>();
    if (!loop || loop.getStages() == 0 || !loadsTile(op))
      return;
    StringRef obstacle = findObstacle(op, loop);
    if (obstacle.empty())
      op->setAttr(kLeadAttr,
                  OpBuilder(op).getI64IntegerAttr(loop.getStages() - 1));
    else
      emitRemark(op->getLoc())
          << "copy does not run ahead, because " << obstacle;
  });
  return success();
}

namespace {
struct SchedulePass : tile::impl::SchedulePassBase<SchedulePass> {
  void runOnOperation() override {
    if (failed(forEachLaunch(getOperation(), Progress::Specialized, schedule)))
      signalPassFailure();
  }
};
} // namespace
