//===- PeelLoops.cpp - Peel the epilogue of a software pipeline -----------===//

#include "Tile/Analysis/Gemms.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_PEELLOOPSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// If `branch` asks whether the counter of `loop`, plus a constant distance, is
/// still below its bound: that distance.
static Value matchPrefetchGuard(scf::IfOp branch, scf::ForOp loop) {
  auto test = branch.getCondition().getDefiningOp<arith::CmpIOp>();
  if (!test || test.getPredicate() != arith::CmpIPredicate::slt ||
      test.getRhs() != loop.getUpperBound() || branch.elseBlock())
    return {};
  auto sum = test.getLhs().getDefiningOp<arith::AddIOp>();
  return sum && sum.getLhs() == loop.getInductionVar() &&
                 loop.isDefinedOutsideOfLoop(sum.getRhs())
             ? sum.getRhs()
             : Value();
}

static SmallVector<scf::IfOp> findPrefetchGuards(scf::ForOp loop,
                                                 Value distance) {
  return llvm::filter_to_vector(
      llvm::to_vector(loop.getOps<scf::IfOp>()), [&](scf::IfOp branch) {
        return matchPrefetchGuard(branch, loop) == distance;
      });
}

/// Null unless the loop's threads both prefetch and issue matrix instructions,
/// which is when the order of their instructions matters.
static Value chooseDistance(scf::ForOp loop) {
  if (loop.getNumResults() != 0 || loop.getUnsignedCmp() ||
      !findBusyGemm(*loop.getBody()))
    return {};
  auto isByThreads = [](ProduceOp produce) {
    return isFilledByThreads(produce.getRing());
  };
  for (scf::IfOp branch : loop.getOps<scf::IfOp>())
    if (branch->hasAttr(kPrefetchAttr) ||
        llvm::any_of(branch.thenBlock()->getOps<ProduceOp>(), isByThreads))
      return matchPrefetchGuard(branch, loop);
  return {};
}

static void peel(scf::ForOp loop, Value distance) {
  tile::Builder b(loop);
  auto steady = cast<scf::ForOp>(b.clone(*loop));
  IRRewriter rewriter(loop);
  for (scf::IfOp branch : findPrefetchGuards(steady, distance)) {
    branch.thenYield().erase();
    rewriter.inlineBlockBefore(branch.thenBlock(), branch);
    branch.erase();
  }
  for (scf::IfOp branch : findPrefetchGuards(loop, distance))
    branch.erase();

  b.setInsertionPoint(steady);
  Value first = loop.getLowerBound();
  Value length = b.sub(b.max(loop.getUpperBound(), first), first);
  Value reach = b.max(b.sub(length, b.max(distance, 0)), 0);
  Value iterations = b.apply<arith::CeilDivUIOp>(reach, loop.getStep());
  Value middle = b.add(first, b.mul(iterations, loop.getStep()));
  steady.setUpperBound(middle);
  loop.setLowerBound(middle);
}

static LogicalResult peelLoops(LaunchOp launch) {
  for (scf::ForOp loop : collect<scf::ForOp>(launch))
    if (Value distance = chooseDistance(loop))
      peel(loop, distance);
  return success();
}

namespace {
struct PeelLoopsPass : tile::impl::PeelLoopsPassBase<PeelLoopsPass> {
  void runOnOperation() override {
    if (failed(forEachLaunch(getOperation(), Progress::Awaited, peelLoops)))
      signalPassFailure();
  }
};
} // namespace
