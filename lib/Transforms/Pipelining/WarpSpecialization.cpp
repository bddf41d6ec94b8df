//===- WarpSpecialization.cpp - Warp specialization of loads --------------===//

#include "MultiBuffering.h"
#include "Producers.h"
#include "RegisterPlan.h"
#include "Tile/Analysis/LiveRanges.h"
#include "Tile/Analysis/Names.h"
#include "Tile/Analysis/Resources.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Assert.h"
#include "Tile/Support/Debug.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/Support/InterleavedRange.h"

namespace mlir::tile {
#define GEN_PASS_DEF_WARPSPECIALIZATIONPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

#define DEBUG_TYPE "tile-assign-roles"

TILE_STATISTIC(numSpecialized, "Launches with a producer warp");

/// Adds the filling of `ring` to `work`, or says why the producer cannot do it.
/// The producer waits only for empty slots, so its loads must depend on nothing
/// that the consumers do anywhere in the launch.
static std::string addRing(Value ring, ProducerWork &work) {
  for (Operation *user : ring.getUsers())
    if (isa<ProduceOp>(user))
      if (std::string obstacle = work.add(user); !obstacle.empty())
        return obstacle;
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
        ProducerWork(launch).add(load).empty())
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

static void splitIntoProducerAndConsumer(LaunchOp launch,
                                         const ProducerWork &work,
                                         ArrayRef<Value> rings,
                                         const RegisterPlan &plan) {
  auto b = OpBuilder::atBlockEnd(launch.getBody());
  auto roles = RolesOp::create(
      b, launch.getLoc(),
      b.getDenseI64ArrayAttr({launch.getThreads(), getChip(launch).warpSize}),
      /*registers=*/nullptr, /*blocks_per_sm=*/1,
      {RoleKind::Consumer, RoleKind::Producer}, /*rolesCount=*/2);
  plan.applyTo(roles);
  Block &consumer = roles.getRoles()[0].emplaceBlock();
  for (Operation &op : llvm::make_early_inc_range(*launch.getBody()))
    if (!isa<SharedOp, FragmentOp, RingOp, RolesOp>(op))
      op.moveBefore(&consumer, consumer.end());

  b.createBlock(&roles.getRoles()[1]);
  IRMapping mapping;
  work.clone(b, roles.getRoles()[0], mapping);
  for (ProduceOp produce : collect<ProduceOp>(roles))
    if (!isInProducer(produce) && llvm::is_contained(rings, produce.getRing()))
      produce.erase();
}

static LogicalResult specializeWarps(LaunchOp launch, bool reuseShared) {
  if (!collect<RolesOp>(launch).empty())
    return success();
  auto decline = [&](StringRef reason) {
    remarkMissed(launch.getLoc(), topic::kWarpSpecialization,
                 "warp specialization is not applied, because " + reason);
    return success();
  };

  ProducerWork work(launch);
  SmallVector<Value> rings;
  for (RingOp ring : launch.getOps<RingOp>()) {
    if (ring.getByThreads())
      continue;
    ProducerWork more = work;
    if (std::string obstacle = addRing(ring, more); !obstacle.empty()) {
      remarkMissed(ring.getLoc(), topic::kWarpSpecialization,
                   "warp specialization is not applied to the load of " +
                       nameOf(ring) + ", because " + obstacle);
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
  std::string obstacle = findSharedMemoryObstacle(launch, bytes);
  if (!obstacle.empty())
    return decline(obstacle);
  std::optional<RegisterPlan> plan = planRegisters(launch, bytes, obstacle);
  if (!plan)
    return decline(obstacle);

  SmallVector<TmaLoadOp> firstLoads = findFirstLoads(launch);
  if (countBytes(firstLoads) <= bytes)
    for (TmaLoadOp load : firstLoads) {
      rings.push_back(giveRingOfOneSlot(launch, load));
      obstacle = addRing(rings.back(), work);
      TILE_ASSERT(obstacle.empty(), "a first load cannot move after all");
    }
  TILE_LOG(launch.getLoc())
      << "the producer fills " << rings.size() << " rings; " << bytes
      << " bytes of shared memory, about " << estimateRegisters(launch)
      << " registers a thread, exchanged to "
      << llvm::interleaved_array(plan->registers);
  ++numSpecialized;
  splitIntoProducerAndConsumer(launch, work, rings, *plan);
  return success();
}

namespace {
struct WarpSpecializationPass
    : tile::impl::WarpSpecializationPassBase<WarpSpecializationPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(forEachAutomaticLaunch(
            getOperation(), Progress::Specialized, [&](LaunchOp launch) {
              return specializeWarps(launch, reuseShared);
            })))
      signalPassFailure();
  }
};
} // namespace
