//===- Schedule.cpp - Decide which loads run ahead ------------------------===//

#include "Producers.h"
#include "RegisterPrefetch.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/LiveRanges.h"
#include "Tile/Analysis/Resources.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Copies.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "Tile/Transforms/Utils/Remarks.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SCHEDULEPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// What `loop` may change of the things that `load` depends on, or nothing.
static StringRef findChangingInput(Operation *load, PipelinedOp loop) {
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

/// Whether the author's own waits and arrivals may bear on a load of `tile`.
static bool isUnderManualControl(Value tile, PipelinedOp loop) {
  return llvm::any_of(collect<Operation *>(loop), isManual) ||
         llvm::any_of(getTileUsers(tile), [&](Operation *user) {
           return isManual(user) || findRole(user->getParentRegion()) !=
                                        findRole(loop->getParentRegion());
         });
}

/// Why a load must stay in its place in `loop`, or nothing. The loop means the
/// serial loop, so a load may start early, into a fresh version, only if:
///
/// 1. it is asynchronous, and runs at most once a trip;
/// 2. nothing needs the tile's old value, in the trip or afterwards;
/// 3. its source, its indices and its conditions will be the same by the time
///    that it is due;
/// 4. nothing but the compiler orders the uses of its tile.
static StringRef findObstacleToRing(Operation *load, PipelinedOp loop) {
  OpOperand *loaded = getLoadedTile(load);
  if (const auto &unit = getChip(load).asyncCopy;
      !loaded && unit && unit->fillsByWarps)
    return "only a plain copy of a whole shared tile, of which each warp fills "
           "one stretch in aligned runs, is asynchronous";
  if (!loaded)
    return "only a copy of a whole shared tile, in aligned runs of at least 4 "
           "bytes, with no conversion and no pad value, is asynchronous";
  if (load->getParentOfType<LoopLikeOpInterface>() != loop)
    return "it is in an inner loop";
  Value tile = loaded->get();
  if (isUnderManualControl(tile, loop))
    return "the loop has manual controls, or its tile is under them";
  Block &block = *load->getBlock();
  if (findFirstUser(block, tile) != load)
    return "the loop uses its tile earlier in the trip";
  if (llvm::any_of(getTileUsers(tile), [&](Operation *user) {
        return loop->isAncestor(user) && !block.findAncestorOpInBlock(*user);
      }))
    return "the loop also uses its tile outside its condition";
  if (isLiveOut(tile, loop))
    return "its tile is read after the loop";
  return findChangingInput(load, loop);
}

/// Why a load cannot start a trip early, into registers, or nothing. Its stores
/// stay in place, so of the rules above only the last applies.
static StringRef findObstacleToStaging(Operation *load, PipelinedOp loop,
                                       int64_t spareRegisters) {
  if (!isLoader(load))
    return "it does more than fill shared tiles from tensors";
  if (load->getParentOfType<LoopLikeOpInterface>() != loop)
    return "it is in an inner loop";
  auto loader = cast<ParallelOp>(load);
  if (countStagingRegisters(loader) > spareRegisters ||
      loader.getLayoutAttr().getValue().getRegisterCount() >
          kMaxElementsPerThread)
    return "there are too few registers to hold it";
  return findChangingInput(load, loop);
}

/// Why loads go through registers, on a chip where they may, or nothing. Any
/// barrier there waits for the asynchronous copies, so they pay only if the
/// trip needs none but their own.
static std::string findReasonToStage(PipelinedOp loop,
                                     ArrayRef<Operation *> loads) {
  const Chip &chip = getChip(loop);
  if (!chip.asyncCopy)
    return chip.name.str() + " has no wide load straight to shared memory";
  auto launch = loop->getParentOfType<LaunchOp>();
  int64_t bytes = planSharedMemory(launch, /*reuse=*/false).getTotalBytes();
  DenseSet<Value> tiles;
  for (Operation *load : loads) {
    if (StringRef obstacle = findObstacleToRing(load, loop); !obstacle.empty())
      return "one of the loop's loads cannot go straight to shared memory: " +
             obstacle.str();
    Value tile = getLoadedTile(load)->get();
    tiles.insert(tile);
    // The second slot, and the padding of both.
    bytes += getSharedBytes(tile.getType()) + 2 * kArenaAlignment;
  }
  if (bytes > chip.sharedBytesPerBlock)
    return "shared memory has no room for a second stage";
  bool onlyLoads = llvm::all_of(getAccesses(loop), [&](const Access &access) {
    return !access.isWrite || access.memory.isFragment() ||
           tiles.contains(access.memory.root);
  });
  return onlyLoads ? "" : "the loop also writes other memory";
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

using LoadsByLoop = llvm::MapVector<PipelinedOp, SmallVector<Operation *>>;

/// The loads that are meant to run ahead, with copies as parallel loops.
static LoadsByLoop collectLoads(LaunchOp launch) {
  LoadsByLoop loads;
  for (Operation *op : collect<Operation *>(launch)) {
    auto loop = op->getParentOfType<PipelinedOp>();
    if (!loop || loop.getStages() == 0 || !loadsTile(op) || isManual(op))
      continue;
    // With one slot, threads would wait for their copies at once.
    if (!isa<TmaLoadOp>(op) && loop.getStages() == 1)
      continue;
    auto copy = dyn_cast<CopyOp>(op);
    loads[loop].push_back(copy && isa<SharedType>(copy.getDest().getType())
                              ? expandWithLayout(copy)
                              : op);
  }
  return loads;
}

static LogicalResult schedule(LaunchOp launch) {
  const Chip &chip = getChip(launch);
  for (const auto &[key, loads] : collectLoads(launch)) {
    PipelinedOp loop = key;
    std::string reasonToStage =
        chip.stagesInRegisters ? findReasonToStage(loop, loads) : "";
    bool usesRings = reasonToStage.empty();
    // Neither registers nor a wait for all copies leave room for a second trip.
    int64_t lead = chip.stagesInRegisters ? 1 : loop.getStages() - 1;
    int64_t spareRegisters = chip.getRegisterBudget(launch.getThreads(), 1) -
                             estimateRegisters(launch);
    for (Operation *load : loads) {
      StringRef obstacle =
          usesRings ? findObstacleToRing(load, loop)
                    : findObstacleToStaging(load, loop, spareRegisters);
      if (!obstacle.empty()) {
        emitRemark(load->getLoc())
            << "copy does not run ahead, because " << obstacle;
        continue;
      }
      if (!usesRings) {
        remarkApplied(load->getLoc(), "stages",
                      "it leads by one trip, in registers, because " +
                          reasonToStage);
        spareRegisters -= countStagingRegisters(cast<ParallelOp>(load));
        load = splitOffLoads(cast<ParallelOp>(load));
      }
      load->setAttr(kPrefetchAttr, OpBuilder(load).getI64IntegerAttr(lead));
    }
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
