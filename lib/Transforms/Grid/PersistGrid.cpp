//===- PersistGrid.cpp - Persistent kernels -------------------------------===//

#include "Tile/Analysis/Integers.h"
#include "Tile/Analysis/LiveRanges.h"
#include "Tile/Analysis/Names.h"
#include "Tile/Analysis/Resources.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Epilogue/Epilogues.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::tile {
#define GEN_PASS_DEF_PERSISTGRIDPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Points are assigned to blocks statically, so they must take equally long,
/// except along a dimension that the order of blocks balances.
static std::string findUnevenWork(LaunchOp launch, Region &producer) {
  std::string obstacle;
  producer.walk([&](Operation *op) {
    for (BlockArgument index : launch.getBody()->getArguments())
      if (obstacle.empty() && isa<scf::ForOp, scf::IfOp>(op) &&
          index.getArgNumber() != getUnevenDim(launch) &&
          SlopeAnalysis(op, index).getTrendOfControl(op) != Trend::Constant)
        obstacle =
            llvm::formatv("the {0} at {1} may give blocks uneven work along "
                          "dimension {2} of the grid",
                          isa<scf::IfOp>(op) ? "branch" : "loop",
                          describePlace(op->getLoc()), index.getArgNumber());
  });
  return obstacle;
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
  auto decline = [&](const Twine &reason) {
    remarkMissed(launch.getLoc(), topic::kPersistGrid,
                 "the grid is not persistent, because " + reason);
    return success();
  };
  for (ProduceOp produce : collect<ProduceOp>(launch))
    if (!isInProducer(produce))
      return decline("the consumers prefetch " + nameOf(produce.getRing()) +
                     " themselves, without the producer");
  if (std::string obstacle = findUnevenWork(launch, roles.getRoles().back());
      !obstacle.empty())
    return decline(obstacle);

  int64_t budget = getSharedBudget(launch, reuseShared);
  int64_t staging = countLeastStagingBytes(launch);
  auto findShortage = [&] {
    return findSharedMemoryObstacle(
        launch, planSharedMemory(launch, reuseShared).getTotalBytes() + staging,
        budget);
  };
  for (Region &role : roles.getRoles())
    wrap(launch, role);
  if (std::string obstacle = findShortage(); !obstacle.empty()) {
    for (PersistentOp loop : collect<PersistentOp>(launch))
      unwrap(launch, loop);
    return decline("to load during the epilogue " + obstacle);
  }
  addSecondSlots(launch, [&] { return findShortage().empty(); });
  remarkApplied(launch.getLoc(), topic::kPersistGrid,
                "the kernel is persistent: each block runs many tiles");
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
