//===- Schedule.cpp - Decide which loads run ahead ------------------------===//

#include "Copies.h"
#include "Producers.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/LiveRanges.h"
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
/// 1. it is asynchronous, and runs at most once a trip;
/// 2. nothing needs the tile's old value, in the trip or afterwards;
/// 3. its source, its indices and its conditions will be the same by the time
///    that it is due.
static StringRef findObstacle(Operation *load, PipelinedOp loop) {
  OpOperand *loaded = getLoadedTile(load);
  if (!loaded)
    return "only a copy of a whole shared tile, in aligned runs of at least 4 "
           "bytes, with no conversion and no pad value, is asynchronous";
  if (load->getParentOfType<LoopLikeOpInterface>() != loop)
    return "it is in an inner loop";
  Value tile = loaded->get();
  Block &block = *load->getBlock();
  if (findFirstUser(block, tile) != load)
    return "the loop uses its tile earlier in the trip";
  if (llvm::any_of(getTileUsers(tile), [&](Operation *user) {
        return loop->isAncestor(user) && !block.findAncestorOpInBlock(*user);
      }))
    return "the loop also uses its tile outside its condition";
  if (isLiveOut(tile, loop))
    return "its tile is read after the loop";
  switch (ProducerWork(loop).add(load)) {
  case ProducerWork::Obstacle::None:
    return {};
  case ProducerWork::Obstacle::Source:
    return "the loop writes its source";
  case ProducerWork::Obstacle::Indices:
    return "its indices depend on data that the loop may change";
  case ProducerWork::Obstacle::Control:
    return "its condition depends on data that the loop may change";
  }
  llvm_unreachable("there is no other");
}

/// Whether an author would expect `op` to run ahead.
static bool loadsTile(Operation *op) {
  if (auto copy = dyn_cast<CopyOp>(op))
    return copy.getSource() == copy.getTensor();
  SmallVector<Access> accesses =
      isa<ParallelOp, TmaLoadOp>(op) ? getAccesses(op) : SmallVector<Access>();
  return llvm::any_of(accesses,
                      [](const Access &access) {
                        return !access.isWrite && access.memory.isTensor();
                      }) &&
         llvm::any_of(accesses, [](const Access &access) {
           return access.isWrite && access.memory.root &&
                  isa<SharedType>(access.memory.root.getType());
         });
}

static LogicalResult schedule(LaunchOp launch) {
  for (Operation *op : collect<Operation *>(launch)) {
    auto loop = op->getParentOfType<PipelinedOp>();
    if (!loop || loop.getStages() == 0 || !loadsTile(op))
      continue;
    // With one slot, threads would wait for their copies at once.
    if (!isa<TmaLoadOp>(op) && loop.getStages() == 1)
      continue;
    if (auto copy = dyn_cast<CopyOp>(op);
        copy && isa<SharedType>(copy.getDest().getType()))
      op = expandWithLayout(copy);
    StringRef obstacle = findObstacle(op, loop);
    if (obstacle.empty())
      op->setAttr(kLeadAttr,
                  OpBuilder(op).getI64IntegerAttr(loop.getStages() - 1));
    else
      emitRemark(op->getLoc())
          << "copy does not run ahead, because " << obstacle;
  }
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
