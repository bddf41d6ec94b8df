//===- SplitK.cpp - Split-K across the blocks of a cluster ----------------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/LiveRanges.h"
#include "Tile/Analysis/Names.h"
#include "Tile/Analysis/Resources.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Assert.h"
#include "Tile/Support/Debug.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Allocations.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SPLITKPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

#define DEBUG_TYPE "tile-split-sums"

TILE_STATISTIC(numSplit, "Loops split along K");

/// A block with less of K to sum would spend more on the exchange than it
/// saves.
static constexpr int64_t kLeastDepth = 1024;
/// Enough to hide one block's arithmetic behind another's gemms.
static constexpr int64_t kMostBlocksPerSM = 2;
/// Small enough that its product with the number of splits cannot overflow.
static constexpr int64_t kLongestStep = int64_t{1} << 32;

/// Why the launch's last pipelined loop cannot be its main loop, or nothing.
/// The main loop must be the last: a later loop would keep the producer from
/// ending, which the exchange waits for.
static std::string findLaunchObstacle(LaunchOp launch) {
  const Chip &chip = getChip(launch);
  if (launch.getManual())
    return "the launch is manual";
  if (chip.maxClusterBlocks < kMaxSplits)
    return chip.name.str() + " has no clusters";
  if (launch.getCluster())
    return "the launch has a cluster already";
  SmallVector<PipelinedOp> loops = collect<PipelinedOp>(launch);
  if (loops.empty())
    return "the launch has no pipelined loop";
  if (Operation *parent = loops.back()->getParentOp(); parent != launch)
    return "the last pipelined loop is inside " + describeOp(parent);
  if (collect<GemmOp>(loops.back()).empty())
    return "the last pipelined loop, at " +
           describePlace(loops.back().getLoc()) + ", has no gemm";
  return {};
}

/// The most splits with which all blocks are resident at once. Several blocks
/// on an SM gain only if there is arithmetic for them to overlap.
static int64_t chooseSplits(LaunchOp launch, PipelinedOp loop,
                            bool reuseShared) {
  std::optional<double> blocks = countKnownBlocks(launch);
  auto bounds = getConstantIntValues(getAsOpFoldResult(loop->getOperands()));
  // Parts of an f16 sum may overflow where the whole does not.
  bool isNarrow = llvm::any_of(collect<GemmOp>(loop), [](GemmOp gemm) {
    return gemm.getSumType().isF16();
  });
  if (!blocks || !bounds || isNarrow) {
    TILE_LOG(loop.getLoc())
        << "no split: "
        << (isNarrow ? "a sum is f16" : "the sizes are not static");
    return 1;
  }
  auto number = [&](int i) { return static_cast<double>((*bounds)[i]); };
  double depth = (number(1) - number(0)) / number(2) *
                 static_cast<double>(collect<GemmOp>(loop).front().getK());
  int64_t room = getChip(launch).card.multiprocessors;
  if (!loop.getOps<ParallelOp>().empty())
    room *=
        std::min(estimateBlocksPerSM(launch, reuseShared), kMostBlocksPerSM);

  double fitting = static_cast<double>(room) / std::max(*blocks, 1.0);
  fitting = std::max(std::min(fitting, 2.0),
                     fitting * getChip(launch).card.shareForLargeClusters);
  TILE_LOG(loop.getLoc()) << llvm::formatv(
      "{0:F0} blocks in room for {1} allow {2:F1} splits, and a K of {3:F0} "
      "allows {4:F1}",
      *blocks, room, fitting, depth, depth / kLeastDepth);
  return static_cast<int64_t>(std::clamp<double>(
      std::min(fitting, depth / kLeastDepth), 1, kMaxSplits));
}

static bool isOnlyAddedTo(Value tile, PipelinedOp loop) {
  return llvm::all_of(tile.getUses(), [&](OpOperand &use) {
    auto gemm = dyn_cast<GemmOp>(use.getOwner());
    return !loop->isAncestor(use.getOwner()) ||
           (gemm && &use == &gemm.getAccumulatorMutable() && !gemm.getClear() &&
            !gemm.getClearIf());
  });
}

/// Finds the loop's accumulators, or says why split-K cannot apply. It can if:
///
/// 1. nothing up to the loop's end has an effect outside the block;
/// 2. an iteration hands nothing to the next, or to the rest of the kernel, but
///    what its gemms add to their accumulators.
static std::string findSums(PipelinedOp loop, SetVector<Value> &sums) {
  std::optional<int64_t> step = getConstantIntValue(loop.getStep());
  if (!step)
    return "the loop's step is not a constant";
  if (*step > kLongestStep)
    return llvm::formatv("the loop's step is {0}, and the limit is {1}", *step,
                         kLongestStep);
  for (Operation *op = loop; op; op = op->getPrevNode()) {
    if (auto prints = collect<PrintOp>(op); !prints.empty())
      return "the kernel prints before the loop ends, at " +
             describePlace(prints.front().getLoc());
    for (const Access &access : getAccesses(op))
      if (access.isWrite && (!access.memory.root || access.memory.isTensor()))
        return "the kernel writes " + nameOf(access.memory.root) +
               " before the loop ends";
  }
  for (const Access &access : getAccesses(loop)) {
    Value tile = access.memory.root;
    if (!access.isWrite || isa<RingType>(tile.getType()))
      continue;
    if (isOnlyAddedTo(tile, loop))
      sums.insert(tile);
    else if (isLiveIn(tile, loop))
      return "the loop carries " + nameOf(tile) +
             ", which is not just a gemm accumulator";
    else if (isLiveOut(tile, loop))
      return nameOf(tile) +
             " is read after the loop, and is not just a gemm accumulator";
  }
  return sums.empty() ? "no gemm adds to a sum from one iteration to the next"
                      : "";
}

/// Adds the exchanges after `loop`. If they do not fit, `obstacle` says so.
static SmallVector<ClusterSumOp> addExchanges(LaunchOp launch, PipelinedOp loop,
                                              ArrayRef<Value> sums,
                                              int64_t splits, bool reuseShared,
                                              std::string &obstacle) {
  tile::Builder b(loop);
  b.setInsertionPointAfter(loop);
  auto exchanges = llvm::map_to_vector(sums, [&](Value sum) {
    auto type = cast<FragmentType>(sum.getType());
    const FragmentLayout &layout = type.getLayout().getValue();
    int64_t places = layout.getRegisterCount() * layout.getThreadCount();
    Value scratch = allocateShared(
        launch, sum.getLoc(), places, type.getElementType(),
        b.getAttr<SharedLayoutAttr>(SharedLayout::boxed(places, places, 0)));
    return ClusterSumOp::create(b, sum, scratch, splits);
  });
  obstacle = findSharedMemoryObstacle(
      launch, planSharedMemory(launch, reuseShared).getTotalBytes());
  if (obstacle.empty())
    return exchanges;
  for (ClusterSumOp exchange : exchanges) {
    Operation *scratch = exchange.getScratch().getDefiningOp();
    exchange.erase();
    scratch->erase();
  }
  return {};
}

/// Gives each point of the grid `splits` blocks, and returns the rank of a
/// block among them.
static Value widenGrid(LaunchOp launch, int64_t splits) {
  tile::Builder b(launch);
  // A grid beyond the limit stays beyond it, and an empty one empty.
  Value width = b.max(b.min(launch.getGrid()[0], INT32_MAX), 0);
  launch.getGridMutable()[0].set(b.mul(width, splits));
  SmallVector<int64_t> cluster(launch.getGrid().size(), 1);
  cluster[0] = splits;
  launch.setCluster(cluster);
  dropOrder(launch);

  b.setInsertionPointToStart(launch.getBody());
  Value block = launch.getBody()->getArgument(0);
  Value x = b.div(block, splits);
  block.replaceAllUsesExcept(x, x.getDefiningOp());
  return b.rem(block, splits);
}

static void split(LaunchOp launch, PipelinedOp loop,
                  MutableArrayRef<ClusterSumOp> exchanges, int64_t splits) {
  TILE_ASSERT(splits >= 2 && splits <= kMaxSplits, "no cluster has that size");
  Value rank = widenGrid(launch, splits);
  tile::Builder b(loop);
  b.when(b.less(b.index(0), rank), [&] {
    for (ClusterSumOp exchange : exchanges)
      FillOp::create(b, exchange.getSum(),
                     b.identity(Combiner::Add,
                                exchange.getSum().getType().getElementType()));
  });
  loop.getLowerBoundMutable().set(
      b.add(loop.getLowerBound(), b.mul(rank, loop.getStep())));
  loop.getStepMutable().set(b.mul(loop.getStep(), splits));

  b.setInsertionPointAfter(exchanges.back());
  auto rest = scf::IfOp::create(b, b.equal(rank, 0), /*withElseRegion=*/false);
  while (Operation *op = rest->getNextNode())
    op->moveBefore(rest.thenYield());
}

static LogicalResult applySplitK(LaunchOp launch, bool reuseShared) {
  int64_t splits = launch.getStaticSplitsAttr().getInt();
  launch.setStaticSplits(0);
  bool isAskedFor = splits > 1;
  auto decline = [&](const Twine &reason, bool needsRemark) {
    TILE_LOG(launch.getLoc()) << "no split: " << reason;
    if (needsRemark)
      remarkMissed(launch.getLoc(), topic::kSplitK,
                   "split-K is not applied, because " + reason);
    return success();
  };
  std::string obstacle = findLaunchObstacle(launch);
  if (!obstacle.empty())
    return decline(obstacle, isAskedFor);
  PipelinedOp loop = collect<PipelinedOp>(launch).back();
  if (splits == 0)
    splits = chooseSplits(launch, loop, reuseShared);
  if (splits == 1)
    return success();

  SetVector<Value> sums;
  obstacle = findSums(loop, sums);
  if (!obstacle.empty())
    return decline(obstacle, isAskedFor);
  SmallVector<ClusterSumOp> exchanges = addExchanges(
      launch, loop, sums.getArrayRef(), splits, reuseShared, obstacle);
  if (exchanges.empty())
    return decline("to exchange the sums " + obstacle, /*needsRemark=*/true);
  split(launch, loop, exchanges, splits);
  remarkApplied(loop.getLoc(), topic::kSplitK,
                Twine(splits) +
                    " blocks share the iterations of this loop (split-K)");
  ++numSplit;
  return success();
}

namespace {
struct SplitKPass : tile::impl::SplitKPassBase<SplitKPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(forEachLaunch(
            getOperation(), Progress::LaidOut,
            [&](LaunchOp launch) { return applySplitK(launch, reuseShared); })))
      signalPassFailure();
  }
};
} // namespace
