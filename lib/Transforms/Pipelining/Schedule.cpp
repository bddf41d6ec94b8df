//===- Schedule.cpp - Choose the loads to prefetch ------------------------===//

#include "Producers.h"
#include "RegisterPrefetch.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/LiveRanges.h"
#include "Tile/Analysis/Names.h"
#include "Tile/Analysis/Resources.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Debug.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/AsyncCopies.h"
#include "Tile/Transforms/Utils/Copies.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SCHEDULEPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

#define DEBUG_TYPE "tile-schedule"

TILE_STATISTIC(numPrefetched, "Loads prefetched into a ring");
TILE_STATISTIC(numInRegisters, "Loads prefetched into registers");
TILE_STATISTIC(numInPlace, "Loads not prefetched");

/// Why the author's own synchronization forbids prefetching `tile`, or nothing.
static std::string findManualObstacle(Value tile, PipelinedOp loop) {
  for (Operation *op : collect<Operation *>(loop))
    if (isManual(op))
      return "the loop has manual controls, such as " + describeOp(op);
  for (Operation *user : getTileUsers(tile)) {
    if (isManual(user))
      return nameOf(tile) + " is used by the manual " + describeOp(user);
    if (isa<AwaitCopiesOp>(user))
      return nameOf(tile) + " is also filled by an 'async' copy";
    if (findRole(user->getParentRegion()) != findRole(loop->getParentRegion()))
      return "another role uses " + nameOf(tile);
  }
  return {};
}

/// Why a load cannot be prefetched into a ring, or nothing. A pipelined loop
/// must give the results of the serial loop, so the rules are:
///
/// 1. the load is asynchronous, and runs at most once an iteration;
/// 2. nothing needs the tile's old value, in the iteration or afterwards;
/// 3. its source, its indices and its conditions do not change between the
///    prefetch and the load's original place;
/// 4. nothing but the compiler orders the uses of its tile.
static std::string findObstacleToRing(Operation *load, PipelinedOp loop) {
  if (std::string obstacle = findAsyncLoadObstacle(load); !obstacle.empty())
    return obstacle;
  if (load->getParentOfType<LoopLikeOpInterface>() != loop)
    return "it is in an inner loop";
  Value tile = getLoadedTile(load)->get();
  if (std::string obstacle = findManualObstacle(tile, loop); !obstacle.empty())
    return obstacle;
  Block &block = *load->getBlock();
  if (findFirstUser(block, tile) != load)
    return "the loop uses " + nameOf(tile) + " earlier in the iteration";
  if (llvm::any_of(getTileUsers(tile), [&](Operation *user) {
        return loop->isAncestor(user) && !block.findAncestorOpInBlock(*user);
      }))
    return "the loop also uses " + nameOf(tile) +
           " outside the load's condition";
  if (isLiveOut(tile, loop))
    return nameOf(tile) + " is read after the loop";
  return ProducerWork(loop).add(load);
}

/// Why a load cannot be prefetched into registers, or nothing. Its stores stay
/// in place, so its tile needs no rules: only rule 3 above, and room in the
/// registers.
static std::string findObstacleToRegisters(Operation *load, PipelinedOp loop,
                                           int64_t spareRegisters) {
  if (std::string obstacle = findLoaderObstacle(load); !obstacle.empty())
    return obstacle;
  if (load->getParentOfType<LoopLikeOpInterface>() != loop)
    return "it is in an inner loop";
  auto loader = cast<ParallelOp>(load);
  if (int64_t needed = countPrefetchRegisters(loader); needed > spareRegisters)
    return llvm::formatv(
        "it needs {0} registers of each thread, and {1} are free", needed,
        std::max<int64_t>(spareRegisters, 0));
  if (int64_t count = loader.getLayoutAttr().getValue().getRegisterCount();
      count > kMaxElementsPerThread)
    return llvm::formatv(
        "it gives each thread {0} elements, and the limit is {1}", count,
        kMaxElementsPerThread);
  return ProducerWork(loop).add(load);
}

static bool writesSharedTile(Operation *op) {
  return llvm::any_of(getAccesses(op), [](const Access &access) {
    return access.isWrite && access.memory.root &&
           isa<SharedType>(access.memory.root.getType());
  });
}

/// On a chip that can prefetch into registers, why the loop must do so, or
/// nothing. Every barrier on such a chip waits for the asynchronous copies, so
/// a ring helps only if the iteration needs no barrier but the ring's.
static std::string findReasonForRegisters(PipelinedOp loop,
                                          ArrayRef<Operation *> loads) {
  const Chip &chip = getChip(loop);
  if (!chip.asyncCopy)
    return chip.name.str() + " has no wide load straight to shared memory";
  auto launch = loop->getParentOfType<LaunchOp>();
  int64_t bytes = planSharedMemory(launch, /*reuse=*/false).getTotalBytes();
  DenseSet<Value> tiles;
  for (Operation *load : llvm::make_filter_range(loads, writesSharedTile)) {
    if (std::string obstacle = findObstacleToRing(load, loop);
        !obstacle.empty())
      return "the load at " + describePlace(load->getLoc()) +
             " cannot go straight to shared memory: " + obstacle;
    Value tile = getLoadedTile(load)->get();
    tiles.insert(tile);
    // The second slot, and the padding of both.
    bytes += getSharedBytes(tile.getType()) + 2 * kArenaAlignment;
  }
  if (std::string obstacle = findSharedMemoryObstacle(launch, bytes);
      !obstacle.empty())
    return "with a second stage " + obstacle;
  for (const Access &access : getAccesses(loop))
    if (access.isWrite && !access.memory.isFragment() &&
        !tiles.contains(access.memory.root))
      return "the loop also writes " + nameOf(access.memory.root);
  return {};
}

/// Whether an author would expect `op` to be prefetched.
static bool loadsTile(Operation *op) {
  if (auto copy = dyn_cast<CopyOp>(op))
    return copy.getSource() == copy.getTensor();
  auto readsTensor = [](const Access &access) {
    return !access.isWrite && access.memory.isTensor();
  };
  return isa<ParallelOp, TmaLoadOp>(op) &&
         llvm::any_of(getAccesses(op), readsTensor) && writesSharedTile(op);
}

/// Whether `load` gives a thread so few elements that they can wait in its
/// registers, even where the author has asked for one stage.
static bool isSmall(Operation *load) {
  auto copy = dyn_cast<CopyOp>(load);
  return (copy ? copy.getTile().getType().getNumElements()
               : llvm::product_of(cast<ParallelOp>(load).getExtents())) <=
         kFewElements * countThreads(load);
}

using LoadsByLoop = llvm::MapVector<PipelinedOp, SmallVector<Operation *>>;

/// Beside a gemm there are too few warps to hide a load that arithmetic waits
/// for, such as that of a scale or a mask.
static void addSmallLoads(ParallelOp statement, PipelinedOp loop,
                          SmallVectorImpl<Operation *> &loads) {
  if (collect<GemmOp>(loop).empty() || holdsWarpOp(statement) ||
      statement->getParentOfType<LoopLikeOpInterface>() != loop ||
      llvm::any_of(collect<Operation *>(loop), isManual))
    return;
  // The last comes first, since a load goes with those that feed its indices.
  auto splitOffOne = [&]() -> ParallelOp {
    for (Operation &op : llvm::reverse(*statement.getBody()))
      if (auto load = dyn_cast<LoadOp>(op);
          load && isa<MemRefType>(getArrayType(load)) &&
          !mayChangeDuring(loop, Memory::of(load.getArray())))
        if (ParallelOp loader = splitOffSmallLoad(load))
          return loader;
    return nullptr;
  };
  while (ParallelOp loader = splitOffOne())
    loads.push_back(loader);
}

/// The candidates for prefetching. Copies among them become parallel loops.
static LoadsByLoop collectLoads(LaunchOp launch) {
  LoadsByLoop loads;
  for (Operation *op :
       llvm::filter_to_vector(collect<Operation *>(launch),
                              llvm::IsaPred<CopyOp, ParallelOp, TmaLoadOp>)) {
    auto loop = op->getParentOfType<PipelinedOp>();
    if (!loop || loop.getStages() == 0 || isManual(op) || isAsyncCopy(op))
      continue;
    // Where the tiles themselves pass through registers, none are to spare.
    bool takesSmallLoads = !getChip(op).prefetchesIntoRegisters;
    if (!loadsTile(op)) {
      if (auto statement = dyn_cast<ParallelOp>(op);
          statement && takesSmallLoads)
        addSmallLoads(statement, loop, loads[loop]);
      continue;
    }
    if (loop.getStages() == 1 && !isa<TmaLoadOp>(op) &&
        !(takesSmallLoads && isSmall(op)))
      continue;
    auto copy = dyn_cast<CopyOp>(op);
    loads[loop].push_back(copy ? expandWithLayout(copy) : op);
  }
  return loads;
}

/// Where asynchronous copies do most of the work, loads take at most so many
/// registers, which leaves room for what the estimate misses.
static constexpr int64_t kMaxRegistersBesideRings = 32;

static void schedule(PipelinedOp loop, ArrayRef<Operation *> loads) {
  const Chip &chip = getChip(loop);
  auto launch = loop->getParentOfType<LaunchOp>();
  std::string reasonForRegisters =
      chip.prefetchesIntoRegisters ? findReasonForRegisters(loop, loads) : "";
  int64_t spareRegisters = chip.getRegisterBudget(launch.getThreads(), 1) -
                           estimateRegisters(launch);
  if (!chip.prefetchesIntoRegisters)
    spareRegisters = std::min(spareRegisters / 2, kMaxRegistersBesideRings);
  auto prefetch = [](Operation *load, int64_t distance, StringRef way) {
    TILE_LOG(load->getLoc())
        << "prefetch distance " << distance << ", through " << way;
    load->setAttr(kPrefetchAttr, OpBuilder(load).getI64IntegerAttr(distance));
  };
  for (Operation *load : loads) {
    // With one slot, threads would wait for their own copies at once.
    bool lacksSlot = loop.getStages() == 1 && !isa<TmaLoadOp>(load);
    std::string reason = lacksSlot ? "the loop has one stage"
                         : reasonForRegisters.empty()
                             ? findObstacleToRing(load, loop)
                             : reasonForRegisters;
    if (reason.empty()) {
      // On a chip that prefetches into registers, a wait finishes all
      // asynchronous copies.
      prefetch(load, chip.prefetchesIntoRegisters ? 1 : loop.getStages() - 1,
               "a ring");
      ++numPrefetched;
      continue;
    }
    std::string obstacle = findObstacleToRegisters(load, loop, spareRegisters);
    bool expectsRing =
        !chip.prefetchesIntoRegisters && !lacksSlot && writesSharedTile(load);
    if (obstacle.empty()) {
      if (expectsRing)
        remarkMissed(load->getLoc(), topic::kPrefetch,
                     "load is not prefetched into shared memory, only one "
                     "iteration ahead into registers, because " +
                         reason);
      else
        remarkApplied(load->getLoc(), topic::kPrefetch,
                      "one iteration ahead, in registers, because " + reason);
      spareRegisters -= countPrefetchRegisters(cast<ParallelOp>(load));
      prefetch(splitOffLoads(cast<ParallelOp>(load)), 1, "registers");
      ++numInRegisters;
      continue;
    }

    remarkMissed(load->getLoc(), topic::kPrefetch,
                 "load is not prefetched, because " +
                     (expectsRing ? reason : obstacle));
    ++numInPlace;
  }
}

static LogicalResult scheduleLoops(LaunchOp launch) {
  for (const auto &[loop, loads] : collectLoads(launch))
    if (!loads.empty())
      schedule(loop, loads);
  return success();
}

namespace {
struct SchedulePass : tile::impl::SchedulePassBase<SchedulePass> {
  void runOnOperation() override {
    if (failed(forEachLaunch(getOperation(), Progress::Specialized,
                             scheduleLoops)))
      signalPassFailure();
  }
};
} // namespace
