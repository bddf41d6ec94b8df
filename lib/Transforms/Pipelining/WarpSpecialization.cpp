//===- WarpSpecialization.cpp - Move loads to a producer warp -------------===//

#include "MultiBuffering.h"
#include "Producers.h"
#include "RegisterPlan.h"
#include "Tile/Analysis/LiveRanges.h"
#include "Tile/Analysis/Resources.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile {
#define GEN_PASS_DEF_WARPSPECIALIZATIONPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Adds the filling of `ring` to `work`, or says why it cannot move. Only full
/// slots hold the producer back, so it may run ahead of the whole launch, and
/// must depend on nothing that the consumers do.
static StringRef addRing(Value ring, ProducerWork &work) {
  for (Operation *user : ring.getUsers()) {
    if (!isa<ProduceOp>(user))
      continue;
    switch (work.add(user)) {
    case ProducerWork::Obstacle::None:
      break;
    case ProducerWork::Obstacle::Source:
      return "the kernel writes the tensor";
    case ProducerWork::Obstacle::Indices:
      return "the indices depend on the work of other threads";
    case ProducerWork::Obstacle::Control:
      return "the control flow depends on the work of other threads";
    }
  }
  return {};
}

/// The loads before the first ring is filled, which a producer could run.
static SmallVector<TmaLoadOp> findFirstLoads(LaunchOp launch) {
  SmallVector<TmaLoadOp> loads;
  for (Operation &op : *launch.getBody()) {
    if (!collect<ProduceOp>(&op).empty())
      break;
    auto load = dyn_cast<TmaLoadOp>(op);
    if (load && !load.getSignal() && load.getTile().getDefiningOp<SharedOp>() &&
        findFirstUser(*launch.getBody(), load.getTile()) == load &&
        ProducerWork(launch).add(load) == ProducerWork::Obstacle::None)
      loads.push_back(load);
  }
  return loads;
}

/// The ring takes the place of the tile's allocation, and so gets its bytes.
static Value giveRingOfOneSlot(LaunchOp launch, TmaLoadOp load) {
  Operation *tile = load.getTile().getDefiningOp();
  OpBuilder b(tile);
  Value ring = RingOp::create(
      b, tile->getLoc(),
      RingType::get(b.getContext(), 1, {load.getTile().getType()}),
      /*by_threads=*/false, IntegerAttr());
  routeThroughRing(ring, {load}, launch);
  tile->erase();
  return ring;
}

static void split(LaunchOp launch, const ProducerWork &work,
                  ArrayRef<Value> rings, const RegisterPlan &plan) {
  auto b = OpBuilder::atBlockEnd(launch.getBody());
  auto roles = RolesOp::create(
      b, launch.getLoc(),
      b.getDenseI64ArrayAttr({launch.getThreads(), getChip(launch).warpSize}),
      /*registers=*/nullptr, /*blocks_per_sm=*/1, /*rolesCount=*/2);
  plan.applyTo(roles);
  Block &consumer = roles.getRoles()[0].emplaceBlock();
  for (Operation &op : llvm::make_early_inc_range(*launch.getBody()))
    if (!isa<SharedOp, FragmentOp, RingOp, RolesOp>(op))
      op.moveBefore(&consumer, consumer.end());

  b.createBlock(&roles.getRoles()[1]);
  IRMapping mapping;
  work.clone(b, roles.getRoles()[0], mapping);
  for (ProduceOp produce : collect<ProduceOp>(roles))
    if (!isInHelperRole(produce) &&
        llvm::is_contained(rings, produce.getRing()))
      produce.erase();
}

static LogicalResult assignRoles(LaunchOp launch, bool reuseShared) {
  if (!collect<RolesOp>(launch).empty())
    return success();
  auto decline = [](Location loc, StringRef reason) {
    emitRemark(loc) << "no producer warp runs the loads, because " << reason;
    return success();
  };

  ProducerWork work(launch);
  SmallVector<Value> rings;
  for (RingOp ring : launch.getOps<RingOp>()) {
    if (ring.getByThreads())
      continue;
    ProducerWork more = work;
    if (StringRef obstacle = addRing(ring, more); !obstacle.empty()) {
      (void)decline(ring.getLoc(), obstacle);
      continue;
    }
    work = std::move(more);
    rings.push_back(ring);
  }
  if (rings.empty())
    return success();

  auto countBytes = [&](ArrayRef<TmaLoadOp> loads) {
    SmallVector<Value> early = rings;
    for (TmaLoadOp load : loads)
      early.push_back(load.getTile());
    return planSharedMemory(launch, reuseShared, early).getTotalBytes();
  };
  int64_t bytes = countBytes({});
  if (bytes > getChip(launch).sharedBytesPerBlock)
    return decline(launch.getLoc(), "shared memory would not suffice");
  std::optional<RegisterPlan> plan = planRegisters(launch, bytes);
  if (!plan)
    return decline(launch.getLoc(),
                   "the block has no threads or registers to spare");

  SmallVector<TmaLoadOp> firstLoads = findFirstLoads(launch);
  if (countBytes(firstLoads) <= bytes)
    for (TmaLoadOp load : firstLoads) {
      rings.push_back(giveRingOfOneSlot(launch, load));
      addRing(rings.back(), work);
    }
  split(launch, work, rings, *plan);
  return success();
}

namespace {
struct WarpSpecializationPass
    : tile::impl::WarpSpecializationPassBase<WarpSpecializationPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(forEachAutomaticLaunch(
            getOperation(), Progress::Specialized,
            [&](LaunchOp launch) { return assignRoles(launch, reuseShared); })))
      signalPassFailure();
  }
};
} // namespace
