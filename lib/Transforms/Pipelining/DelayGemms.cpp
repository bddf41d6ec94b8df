//===- DelayGemms.cpp - Overlap a gemm with the next iteration ------------===//

#include "RegisterPlan.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Gemms.h"
#include "Tile/Analysis/LiveRanges.h"
#include "Tile/Analysis/Names.h"
#include "Tile/Analysis/Resources.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile {
#define GEN_PASS_DEF_DELAYGEMMSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {
/// The two gemms of an iteration, and the ops that consume and release the slot
/// of the second gemm's B.
struct Iteration {
  static std::optional<Iteration> match(scf::ForOp loop);

  GemmOp first;
  GemmOp last;
  ConsumeOp consume;
  ReleaseOp release;
};
} // namespace

std::optional<Iteration> Iteration::match(scf::ForOp loop) {
  auto gemms = llvm::to_vector(loop.getOps<GemmOp>());
  if (gemms.size() != 2 || !llvm::all_of(gemms, isAsyncGemm) ||
      loop.getNumResults() != 0 || loop.getUnsignedCmp() ||
      !collect<ProduceOp>(loop).empty())
    return std::nullopt;
  Iteration iteration{gemms[0], gemms[1],
                      gemms[1].getB().getDefiningOp<ConsumeOp>(),
                      dyn_cast<ReleaseOp>(gemms[1]->getNextNode())};
  Operation *writer = findFirstUser(*loop.getBody(), iteration.last.getA());
  if (!isa<FragmentType>(iteration.last.getA().getType()) ||
      writer == iteration.last || !iteration.consume ||
      iteration.consume->getNextNode() != iteration.last ||
      iteration.consume.getTiles().size() != 1 || !iteration.release ||
      iteration.release.getRing() != iteration.consume.getRing())
    return std::nullopt;
  // The gemm will run after these.
  for (Operation *op = iteration.release->getNextNode(); op->getNextNode();
       op = op->getNextNode())
    if (!(isInert(op) || isOnlyAssumed(op)) || conflict(op, iteration.last))
      return std::nullopt;
  return iteration;
}

/// The last gemm may move behind the next iteration's first if:
///
/// 1. it touches nothing that the next iteration touches up to there;
/// 2. the producer can be an iteration ahead in every ring.
static std::string findObstacle(scf::ForOp loop, const Iteration &iteration) {
  for (Operation *op = iteration.first; op; op = op->getPrevNode())
    if (std::optional<Memory> memory = findConflict(iteration.last, op))
      return "it uses " + nameOf(memory->root) +
             ", which the next iteration touches first, at " +
             describePlace(op->getLoc());
  for (ConsumeOp consume : collect<ConsumeOp>(loop))
    if (consume.getRing().getType().getSlots() < 2)
      return "it needs 2 stages of " + nameOf(consume.getRing()) + ", not 1";
  return {};
}

/// Emits a prologue, the software-pipelined loop and an epilogue before `loop`.
static scf::IfOp emitDelayed(scf::ForOp loop, const Iteration &iteration) {
  auto isDelayed = [&](Operation *op) {
    return op == iteration.consume || op == iteration.last ||
           op == iteration.release;
  };
  tile::Builder b(loop);
  Value runs = b.compare(arith::CmpIPredicate::slt, loop.getLowerBound(),
                         loop.getUpperBound());
  auto branch = scf::IfOp::create(b, runs, /*withElseRegion=*/false);
  b.setInsertionPoint(branch.thenYield());
  IRMapping firstIteration;
  firstIteration.map(loop.getInductionVar(), loop.getLowerBound());
  for (Operation &op : loop.getBody()->without_terminator())
    if (!isDelayed(&op))
      b.clone(op, firstIteration);

  Value second = b.add(loop.getLowerBound(), loop.getStep());
  IRMapping copies;
  auto steady = cast<scf::ForOp>(b.clone(*loop, copies));
  steady.setLowerBound(second);
  IRMapping lastIteration;
  for (Operation &op : *loop.getBody())
    if (isDelayed(&op))
      b.clone(op, lastIteration);

  Operation *next =
      copies.lookup(static_cast<Operation *>(iteration.first))->getNextNode();
  for (Operation &op : *loop.getBody())
    if (isDelayed(&op))
      copies.lookup(&op)->moveBefore(next);
  return branch;
}

/// Says why the launch no longer fits, or else gives its roles their registers.
static std::string replan(LaunchOp launch, int64_t budget, bool reuseShared) {
  int64_t bytes = planSharedMemory(launch, reuseShared).getTotalBytes();
  std::string obstacle = findSharedMemoryObstacle(launch, bytes, budget);
  if (!obstacle.empty())
    return obstacle;
  std::optional<RegisterPlan> plan = planRegisters(launch, bytes, obstacle);
  if (!plan)
    return obstacle;
  plan->applyTo(getRoles(launch));
  return {};
}

static LogicalResult delayGemms(LaunchOp launch, bool reuseShared) {
  RolesOp roles = getRoles(launch);
  if (!roles || roles.getNumRegions() != 2)
    return success();
  for (scf::ForOp loop : collect<scf::ForOp>(launch)) {
    std::optional<Iteration> iteration = Iteration::match(loop);
    if (!iteration)
      continue;
    Location loc = iteration->last.getLoc();
    std::string obstacle = findObstacle(loop, *iteration);
    if (obstacle.empty()) {
      int64_t budget = getSharedBudget(launch, reuseShared);
      // With both forms in the launch, the plan is at worst too conservative.
      scf::IfOp delayed = emitDelayed(loop, *iteration);
      obstacle = replan(launch, budget, reuseShared);
      (obstacle.empty() ? loop.getOperation() : delayed)->erase();
    }
    if (obstacle.empty())
      remarkApplied(loc, topic::kDelayGemms,
                    "this gemm runs during the next iteration");
    else
      remarkMissed(loc, topic::kDelayGemms,
                   "this gemm does not overlap the next iteration, because " +
                       obstacle);
  }
  return success();
}

namespace {
struct DelayGemmsPass : tile::impl::DelayGemmsPassBase<DelayGemmsPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(forEachAutomaticLaunch(
            getOperation(), Progress::LaidOut,
            [&](LaunchOp launch) { return delayGemms(launch, reuseShared); })))
      signalPassFailure();
  }
};
} // namespace
