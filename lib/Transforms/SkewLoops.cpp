//===- SkewLoops.cpp - Run a loop's own loads ahead -----------------------===//

#include "Producers.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Gemms.h"
#include "Tile/Analysis/LiveRanges.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SKEWLOOPSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Any longer step ends a loop as surely, and this one times a lead cannot
/// overflow.
static constexpr int64_t kLongestStep = int64_t{1} << 56;

namespace {
/// How far the counter moves in some trips.
struct Distance {
  Distance(tile::Builder &b, PipelinedOp loop, Value trips)
      : exact(b.mul(trips, loop.getStep())), bounded(exact) {
    if (getConstantIntValue(loop.getStep()).value_or(INT64_MAX) > kLongestStep)
      bounded = b.mul(trips, b.min(loop.getStep(), kLongestStep));
  }
  Value exact;
  Value bounded;
};
} // namespace

/// Emits `work` as it would run that far after `counter`, if the loop gets
/// there.
static void emitTrip(tile::Builder &b, PipelinedOp loop,
                     const ProducerWork &work, Value counter,
                     const Distance &distance) {
  Value runs =
      b.compare(arith::CmpIPredicate::slt, b.add(counter, distance.bounded),
                loop.getUpperBound());
  b.when(runs, [&] {
    IRMapping mapping;
    mapping.map(loop.getInductionVar(), b.add(counter, distance.exact));
    work.clone(b, loop.getRegion(), mapping);
  });
}

static bool startsWithFreshRing(PipelinedOp loop, Value ring) {
  for (Operation *op = loop->getParentOp(); !isa<LaunchOp>(op);
       op = op->getParentOp())
    if (isa<LoopLikeOpInterface>(op))
      return false;
  return llvm::all_of(ring.getUsers(),
                      [&](Operation *user) { return loop->isAncestor(user); });
}

static LogicalResult refuseToRunAhead(Operation *load) {
  return load->emitOpError(
      "cannot run ahead: the loop may change its source or its indices");
}

/// Moves producers of one lead and one kind of ring ahead.
static LogicalResult runAhead(PipelinedOp loop, ArrayRef<ProduceOp> producers,
                              int64_t lead) {
  ProducerWork work(loop);
  SetVector<Value> copied;
  for (ProduceOp produce : producers) {
    if (work.add(produce) != ProducerWork::Obstacle::None)
      return refuseToRunAhead(produce);
    if (isFilledByThreads(produce.getRing()))
      copied.insert(produce.getRing());
    else
      produce.setFresh(startsWithFreshRing(loop, produce.getRing()));
  }
  // Every trip commits a group, even an empty one, so that waits can count.
  tile::Builder b(producers.front()->getLoc(), loop);
  auto start = [&](Value counter, const Distance &distance) {
    emitTrip(b, loop, work, counter, distance);
    if (!copied.empty())
      CommitCopiesOp::create(b);
  };

  Value trips = b.index(lead);
  Distance ahead(b, loop, trips);
  b.repeat(trips, [&](Value trip) {
    start(loop.getLowerBound(), Distance(b, loop, trip));
  });
  for (ProduceOp produce : producers)
    produce.setFresh(!copied.empty());
  // The slot that the last trip released is free from the top of this one.
  b.setInsertionPointToStart(loop.getBody());
  if (!copied.empty()) {
    AwaitCopiesOp::create(b, lead - 1, copied.getArrayRef());
    // The warps leave the barrier together, so tensor cores would idle while
    // they start copies. Those that have a whole trip to spare start later.
    if (GemmOp gemm = findBusyGemm(*loop.getBody()); gemm && lead > 1)
      b.setInsertionPointAfter(gemm);
  }
  start(loop.getInductionVar(), ahead);
  for (ProduceOp produce : producers)
    produce.erase();
  return success();
}

/// Starts the next trip's `load` as soon as this trip has emptied the fragments
/// that it fills.
static LogicalResult runAheadInRegisters(PipelinedOp loop, ParallelOp load,
                                         const Distance &trip) {
  ProducerWork work(loop);
  if (work.add(load) != ProducerWork::Obstacle::None)
    return refuseToRunAhead(load);
  tile::Builder b(load.getLoc(), loop);
  emitTrip(b, loop, work, loop.getLowerBound(), Distance(b, loop, b.index(0)));

  Block &body = *loop.getBody();
  Operation *last = body.findAncestorOpInBlock(*load);
  for (StoreOp store : load.getOps<StoreOp>())
    if (Operation *user = findLastUser(body, store.getArray());
        last->isBeforeInBlock(user))
      last = user;
  b.setInsertionPointAfter(last);
  emitTrip(b, loop, work, loop.getInductionVar(), trip);
  std::prev(b.getInsertionPoint())
      ->setAttr(kLeadAttr, load->getAttr(kLeadAttr));
  load.erase();
  return success();
}

static LogicalResult skewStagedLoads(PipelinedOp loop) {
  SmallVector<ParallelOp> loads = collect<ParallelOp>(loop);
  llvm::erase_if(loads,
                 [](ParallelOp each) { return !each->hasAttr(kLeadAttr); });
  if (loads.empty())
    return success();
  tile::Builder b(loop);
  Distance trip(b, loop, b.index(1));
  for (ParallelOp load : loads) {
    if (!llvm::all_of(getAccesses(load), [](const Access &access) {
          return access.isWrite == access.memory.isFragment();
        }))
      return reportMissingPass(load, "tile-expand-rings");
    if (failed(runAheadInRegisters(loop, load, trip)))
      return failure();
  }
  return success();
}

static LogicalResult skewLoops(LaunchOp launch) {
  for (PipelinedOp loop : collect<PipelinedOp>(launch)) {
    llvm::MapVector<std::pair<int64_t, int>, SmallVector<ProduceOp>> groups;
    for (ProduceOp produce : collect<ProduceOp>(loop))
      if (auto lead =
              dyn_cast_if_present<IntegerAttr>(produce->removeAttr(kLeadAttr));
          lead && lead.getInt() != 0)
        groups[{lead.getInt(), isFilledByThreads(produce.getRing())}].push_back(
            produce);
    for (const auto &[key, producers] : groups)
      if (failed(runAhead(loop, producers, key.first)))
        return failure();
    if (failed(skewStagedLoads(loop)))
      return failure();
    replaceByPlainLoop(loop);
  }
  return success();
}

namespace {
struct SkewLoopsPass : tile::impl::SkewLoopsPassBase<SkewLoopsPass> {
  void runOnOperation() override {
    if (failed(forEachLaunch(getOperation(), Progress::Specialized, skewLoops)))
      signalPassFailure();
  }
};
} // namespace
