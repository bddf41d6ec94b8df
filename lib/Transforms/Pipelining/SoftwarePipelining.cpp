//===- SoftwarePipelining.cpp - Software pipelining of loads --------------===//

#include "Producers.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Gemms.h"
#include "Tile/Analysis/Integers.h"
#include "Tile/Analysis/LiveRanges.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SOFTWAREPIPELININGPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Prefetching adds steps to the counter, which must not overflow. So a loop
/// whose counter may be huge counts its iterations instead.
static void countFromZero(PipelinedOp loop) {
  Value first = loop.getLowerBound();
  Value step = loop.getStep();
  // No loop runs long enough to get from these to an overflow.
  IntegerAnalysis integers(loop, Trust::NoOverflow);
  if (integers.getRange(first).getMinSignedBits() <= 62 &&
      integers.getRange(step).getMinSignedBits() <= 52)
    return;
  tile::Builder b(loop);
  Value length = b.sub(b.max(loop.getUpperBound(), first), first);
  loop.getUpperBoundMutable().set(b.apply<arith::CeilDivUIOp>(length, step));
  loop.getLowerBoundMutable().set(b.index(0));
  loop.getStepMutable().set(b.index(1));
  b.setInsertionPointToStart(loop.getBody());
  auto offset = arith::MulIOp::create(b, loop.getInductionVar(), step);
  loop.getInductionVar().replaceAllUsesExcept(b.add(offset, first), offset);
}

/// Emits `work` for the iteration at `counter + distance`, predicated on the
/// loop's bound.
static void emitIteration(tile::Builder &b, PipelinedOp loop,
                          const ProducerWork &work, Value counter,
                          Value distance) {
  Value runs = b.compare(arith::CmpIPredicate::slt, b.add(counter, distance),
                         loop.getUpperBound());
  b.when(runs, [&] {
    IRMapping mapping;
    mapping.map(loop.getInductionVar(), b.add(counter, distance));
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

static LogicalResult refuseToPrefetch(Operation *load, StringRef obstacle) {
  return load->emitOpError("cannot be prefetched, because ") << obstacle;
}

/// Emits the prologue and the steady-state prefetch of `producers`, which have
/// one prefetch distance and one kind of ring.
static LogicalResult prefetchIntoRings(PipelinedOp loop,
                                       ArrayRef<ProduceOp> producers,
                                       int64_t prefetchDistance) {
  ProducerWork work(loop);
  SetVector<Value> copied;
  for (ProduceOp produce : producers) {
    if (std::string obstacle = work.add(produce); !obstacle.empty())
      return refuseToPrefetch(produce, obstacle);
    if (isFilledByThreads(produce.getRing()))
      copied.insert(produce.getRing());
    else
      produce.setFresh(startsWithFreshRing(loop, produce.getRing()));
  }
  // Every iteration commits a group, even an empty one, so that waits can
  // count.
  tile::Builder b(producers.front()->getLoc(), loop);
  auto start = [&](Value counter, Value distance) {
    emitIteration(b, loop, work, counter, distance);
    if (!copied.empty())
      CommitCopiesOp::create(b);
  };

  Value iterations = b.index(prefetchDistance);
  Value ahead = b.mul(iterations, loop.getStep());
  b.repeat(iterations, [&](Value iteration) {
    start(loop.getLowerBound(), b.mul(iteration, loop.getStep()));
  });
  for (ProduceOp produce : producers)
    produce.setFresh(!copied.empty());
  // The slot that the previous iteration released is free from the top of this
  // one.
  b.setInsertionPointToStart(loop.getBody());
  if (!copied.empty()) {
    AwaitCopiesOp::create(b, prefetchDistance - 1, copied.getArrayRef());
    // The warps leave the barrier together, so tensor cores would idle while
    // they start copies. Copies with a whole iteration to spare start after the
    // gemm.
    if (GemmOp gemm = findBusyGemm(*loop.getBody());
        gemm && prefetchDistance > 1)
      b.setInsertionPointAfter(gemm);
  }
  start(loop.getInductionVar(), ahead);
  for (ProduceOp produce : producers)
    produce.erase();
  return success();
}

/// Starts the next iteration's `load` as soon as this iteration has emptied the
/// fragments that it fills.
static LogicalResult prefetchIntoRegisters(PipelinedOp loop, ParallelOp load) {
  ProducerWork work(loop);
  if (std::string obstacle = work.add(load); !obstacle.empty())
    return refuseToPrefetch(load, obstacle);
  tile::Builder b(load.getLoc(), loop);
  emitIteration(b, loop, work, loop.getLowerBound(), b.index(0));

  Block &body = *loop.getBody();
  Operation *last = body.findAncestorOpInBlock(*load);
  for (StoreOp store : load.getOps<StoreOp>())
    if (Operation *user = findLastUser(body, store.getArray());
        last->isBeforeInBlock(user))
      last = user;
  b.setInsertionPointAfter(last);
  emitIteration(b, loop, work, loop.getInductionVar(), loop.getStep());
  std::prev(b.getInsertionPoint())
      ->setAttr(kPrefetchAttr, load->getAttr(kPrefetchAttr));
  load.erase();
  return success();
}

static LogicalResult pipelineRegisterLoads(PipelinedOp loop) {
  SmallVector<ParallelOp> loads = collect<ParallelOp>(loop);
  llvm::erase_if(loads,
                 [](ParallelOp each) { return !each->hasAttr(kPrefetchAttr); });
  for (ParallelOp load : loads) {
    if (!llvm::all_of(getAccesses(load), [](const Access &access) {
          return access.isWrite == access.memory.isFragment();
        }))
      return reportMissingPass(load, "tile-expand-rings");
    if (failed(prefetchIntoRegisters(loop, load)))
      return failure();
  }
  return success();
}

static LogicalResult pipelineLoops(LaunchOp launch) {
  for (PipelinedOp loop : collect<PipelinedOp>(launch)) {
    if (llvm::any_of(collect<Operation *>(loop),
                     [](Operation *op) { return op->hasAttr(kPrefetchAttr); }))
      countFromZero(loop);
    llvm::MapVector<std::pair<int64_t, int>, SmallVector<ProduceOp>> groups;
    for (ProduceOp produce : collect<ProduceOp>(loop))
      if (auto prefetchDistance = dyn_cast_if_present<IntegerAttr>(
              produce->removeAttr(kPrefetchAttr));
          prefetchDistance && prefetchDistance.getInt() != 0)
        groups[{prefetchDistance.getInt(),
                isFilledByThreads(produce.getRing())}]
            .push_back(produce);
    for (const auto &[key, producers] : groups)
      if (failed(prefetchIntoRings(loop, producers, key.first)))
        return failure();
    if (failed(pipelineRegisterLoads(loop)))
      return failure();
    replaceByPlainLoop(loop);
  }
  return success();
}

namespace {
struct SoftwarePipeliningPass
    : tile::impl::SoftwarePipeliningPassBase<SoftwarePipeliningPass> {
  void runOnOperation() override {
    if (failed(forEachLaunch(getOperation(), Progress::Specialized,
                             pipelineLoops)))
      signalPassFailure();
  }
};
} // namespace
