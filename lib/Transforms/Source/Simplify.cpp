//===- Simplify.cpp - Canonicalise, but not foreign ops -------------------===//

#include "SimplifyIntegers.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Source/Language.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/FoldUtils.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SIMPLIFYPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static FrozenRewritePatternSet getPatterns(MLIRContext *context) {
  RewritePatternSet patterns(context);
  for (RegisteredOperationName name : context->getRegisteredOperations())
    if (isSourceDialect(name.getDialectNamespace()))
      name.getCanonicalizationPatterns(patterns, context);
  return patterns;
}

/// The ops of source dialects that hold no foreign op. Folding an op that holds
/// one could erase the foreign op.
static SmallVector<Operation *> collectOwnOps(Operation *function) {
  SetVector<Operation *> own;
  for (Operation *op : collect<Operation *>(function)) {
    auto isOwn = [&](Region &region) {
      return llvm::all_of(region.getOps(),
                          [&](Operation &each) { return own.contains(&each); });
    };
    if (isSourceDialect(op->getName().getDialectNamespace()) &&
        llvm::all_of(op->getRegions(), isOwn))
      own.insert(op);
  }
  return own.takeVector();
}

/// Moves the op that makes `value` before `parent`, with the ops that it needs.
/// Fails if `value` can change while `parent` runs.
static LogicalResult hoist(Value value, Operation *parent) {
  if (!parent->isAncestor(value.getParentBlock()->getParentOp()))
    return success();
  Operation *op = value.getDefiningOp();
  if (!op || op->getNumRegions() != 0 || !isPure(op))
    return failure();
  for (Value operand : op->getOperands())
    if (failed(hoist(operand, parent)))
      return failure();
  op->moveBefore(parent);
  return success();
}

/// Iterations can share a wide access only to a tensor that they all have.
static void hoistTensors(Operation *function) {
  for (TensorAtOp made : collect<TensorAtOp>(function))
    while (
        isa<ParallelOp, LoopLikeOpInterface, scf::IfOp>(made->getParentOp()) &&
        succeeded(hoist(made, made->getParentOp())))
      ;
}

static void simplify(Operation *function,
                     const FrozenRewritePatternSet &patterns) {
  GreedyRewriteConfig config;
  config.setStrictness(GreedyRewriteStrictness::ExistingAndNewOps)
      .setScope(&function->getRegion(0))
      .setUseTopDownTraversal();
  (void)applyOpPatternsGreedily(collectOwnOps(function), patterns, config);

  OperationFolder folder(function->getContext());
  for (auto constant : collect<arith::ConstantOp>(function))
    folder.insertKnownConstant(constant);
  IRRewriter rewriter(function->getContext());
  for (LaunchOp launch : collect<LaunchOp>(function)) {
    DominanceInfo dominance(function);
    eliminateCommonSubExpressions(rewriter, dominance, launch);
  }
}

namespace {
struct SimplifyPass : tile::impl::SimplifyPassBase<SimplifyPass> {
  void runOnOperation() override {
    FrozenRewritePatternSet patterns = getPatterns(&getContext());
    for (auto function : collect<FunctionOpInterface>(getOperation()))
      if (holdsLaunch(function)) {
        hoistTensors(function);
        simplify(function, patterns);
        bool hasChanged = simplifyIntegers(collectOwnOps(function));
        for (LaunchOp launch : collect<LaunchOp>(function))
          hasChanged |= narrowIntegers(launch);
        if (hasChanged)
          simplify(function, patterns);
        if (failed(checkDimensions(function)))
          return signalPassFailure();
      }
  }
};
} // namespace
