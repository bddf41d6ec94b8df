//===- ConvergeBlock.cpp - Tile ops and barriers in divergent code --------===//

#include "ImplicitBarriers.h"
#include "Tile/Analysis/Integers.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Predication.h"
#include "Tile/Transforms/Utils/Prerequisites.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CONVERGEBLOCKPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// In a block of one warp, `thread / 32` is 0, and what follows from it is
/// uniform.
static void foldWarpNumbers(Operation *code) {
  Value thread = code->getRegion(0).getArgument(0);
  for (Operation *user : llvm::to_vector(thread.getUsers())) {
    if (!isa<arith::DivUIOp, arith::DivSIOp, arith::FloorDivSIOp,
             arith::ShRUIOp, arith::ShRSIOp>(user))
      continue;
    llvm::ConstantRange range =
        IntegerAnalysis(code, Trust::Checked).getRange(user->getResult(0));
    if (const APInt *number = range.getSingleElement())
      user->getResult(0).replaceAllUsesWith(
          tile::Builder(user).index(number->getSExtValue()));
  }
}

/// Lets only threads that have not returned run the ops from `first` to the
/// end of its block.
static void guardRest(Operation *first, Value isRunning) {
  SmallVector<Operation *> rest;
  for (Operation *op = first; op && !op->hasTrait<OpTrait::IsTerminator>();
       op = op->getNextNode())
    rest.push_back(op);
  if (rest.empty())
    return;
  tile::Builder b(first);
  guard(rest, LoadOp::create(b, isRunning, ValueRange()));
}

/// A return clears a flag, which guards all that follows it.
static void replaceReturns(Operation *code) {
  SmallVector<ThreadReturnOp> returns = collect<ThreadReturnOp>(code);
  if (returns.empty())
    return;
  // A divergent return would hide the places of the barriers after it.
  if (auto simt = dyn_cast<SimtOp>(code)) {
    UniformityAnalysis analysis(simt);
    if (llvm::any_of(returns, [&](Operation *op) {
          return static_cast<bool>(analysis.get(op));
        }))
      insertImplicitBarriers(simt, analysis);
  }
  tile::Builder b(&code->getRegion(0).front().front());
  Value isRunning = LocalOp::create(
      b, LocalType::get(b.getContext(), {}, b.getI1Type()), ValueRange());
  StoreOp::create(b, b.boolean(true), isRunning, ValueRange());

  SetVector<Operation *> exits;
  for (ThreadReturnOp op : returns) {
    b.setInsertionPoint(op);
    Operation *exit =
        StoreOp::create(b, b.boolean(false), isRunning, ValueRange());
    op.erase();
    for (; exit != code; exit = exit->getParentOp())
      exits.insert(exit);
  }
  for (Operation *exit : exits) {
    guardRest(exit->getNextNode(), isRunning);
    if (auto loop = dyn_cast<scf::WhileOp>(exit)) {
      scf::ConditionOp test = loop.getConditionOp();
      b.setInsertionPoint(test);
      test.getConditionMutable().assign(
          b.select(LoadOp::create(b, isRunning, ValueRange()),
                   test.getCondition(), b.boolean(false)));
    }
  }
  // Later iterations of a loop also follow the return.
  for (Operation *exit : exits)
    if (!isa<scf::IfOp>(exit))
      for (Region &region : exit->getRegions())
        guardRest(&region.front().front(), isRunning);
}

namespace {
struct ConvergeBlockPass
    : tile::impl::ConvergeBlockPassBase<ConvergeBlockPass> {
  void runOnOperation() override {
    if (failed(requireProgress(getOperation(), Progress::Simt)))
      return signalPassFailure();
    for (Operation *code : collect<Operation *>(getOperation())) {
      if (!isa<SimtOp, ThreadsOp>(code))
        continue;
      if (auto left = collect<OnThreadsOp>(code); !left.empty()) {
        (void)reportMissingPass(left.front(), "tile-partition-roles");
        return signalPassFailure();
      }
      foldWarpNumbers(code);
      if (auto simt = dyn_cast<SimtOp>(code))
        insertBarriersInBranches(simt);
      replaceReturns(code);
      convergeTileOps(code);
      expandCounts(code);
    }
  }
};
} // namespace
