//===- PersistGrid.cpp - Let each block run many points -------------------===//

#include "Tile/Analysis/LiveRanges.h"
#include "Tile/Analysis/Resources.h"
#include "Tile/Analysis/Trends.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Epilogue/Epilogues.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "Tile/Transforms/Utils/Remarks.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::tile {
#define GEN_PASS_DEF_PERSISTGRIDPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// The points are dealt out in advance, so they must take equally long, but
/// along a dimension that the order balances.
static bool isEven(LaunchOp launch, Region &producer) {
  WalkResult result = producer.walk([&](Operation *op) {
    for (BlockArgument index : launch.getBody()->getArguments())
      if (isa<scf::ForOp, scf::IfOp>(op) &&
          index.getArgNumber() != getUnevenDim(launch) &&
          getTrendOfControl(op, index) != Trend::Constant)
        return WalkResult::interrupt();
    return WalkResult::advance();
  });
  return !result.wasInterrupted();
}

static void wrap(LaunchOp launch, Region &role) {
  Block &block = role.front();
  auto b = OpBuilder::atBlockBegin(&block);
  auto loop = PersistentOp::create(b, launch.getLoc());
  Block &body = loop.getRegion().emplaceBlock();
  body.getOperations().splice(body.end(), block.getOperations(),
                              ++loop->getIterator(), block.end());
  for (Value index : launch.getBody()->getArguments())
    replaceAllUsesInRegionWith(
        index, body.addArgument(index.getType(), index.getLoc()), role);
}

static void unwrap(LaunchOp launch, PersistentOp loop) {
  IRRewriter(loop).inlineBlockBefore(loop.getBody(), loop,
                                     launch.getBody()->getArguments());
  loop.erase();
}

/// With a second slot for what a point loads once, the next point's loads need
/// not wait for this one's end.
static void addSecondSlots(LaunchOp launch, function_ref<bool()> fits) {
  for (ConsumeOp consume : collect<ConsumeOp>(launch)) {
    TypedValue<RingType> ring = consume.getRing();
    RingType type = ring.getType();
    if (!isa<PersistentOp>(consume->getParentOp()) || type.getSlots() != 1)
      continue;
    ring.setType(RingType::get(type.getContext(), 2, type.getTiles()));
    if (!fits())
      ring.setType(type);
  }
}

static LogicalResult persistGrid(LaunchOp launch, bool reuseShared) {
  RolesOp roles = getRoles(launch);
  if (!roles || launch.getCluster() || !collect<PersistentOp>(launch).empty() ||
      llvm::any_of(roles.getRoles(), std::mem_fn(&Region::empty)))
    return success();
  auto decline = [&](StringRef reason) {
    remarkMissed(launch.getLoc(), "persist-grid",
                 "the grid is not persistent, because " + reason);
    return success();
  };
  if (!llvm::all_of(collect<ProduceOp>(launch), isInHelperRole))
    return decline("some loads run ahead without the producer");
  if (!isEven(launch, roles.getRoles().back()))
    return decline("its blocks may differ in their work");

  int64_t budget = getSharedBudget(launch, reuseShared);
  int64_t staging = countLeastStagingBytes(launch);
  auto fits = [&] {
    return planSharedMemory(launch, reuseShared).getTotalBytes() + staging <=
           budget;
  };
  for (Region &role : roles.getRoles())
    wrap(launch, role);
  if (!fits()) {
    for (PersistentOp loop : collect<PersistentOp>(launch))
      unwrap(launch, loop);
    return decline("shared memory cannot hold the next loads beside the rest");
  }
  addSecondSlots(launch, fits);
  remarkApplied(launch.getLoc(), "persist-grid",
                "each block runs many points of the grid");
  return success();
}

namespace {
struct PersistGridPass : tile::impl::PersistGridPassBase<PersistGridPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(forEachAutomaticLaunch(
            getOperation(), Progress::LaidOut,
            [&](LaunchOp launch) { return persistGrid(launch, reuseShared); })))
      signalPassFailure();
  }
};
} // namespace
