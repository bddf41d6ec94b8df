//===- SkewLoops.cpp - Run a loop's own loads ahead -----------------------===//

#include "Producers.h"
#include "Tile/Analysis/Gemms.h"
#include "Tile/Dialect/Builder.h"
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

/// Moves producers of one lead and one kind of ring ahead.
static LogicalResult runAhead(PipelinedOp loop, ArrayRef<ProduceOp> producers,
                              int64_t lead) {
  ProducerWork work(loop);
  SetVector<Value> copied;
  for (ProduceOp produce : producers) {
    if (work.add(produce) != ProducerWork::Obstacle::None)
      return produce.emitOpError(
          "cannot run ahead: the loop may change its source or its indices");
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
