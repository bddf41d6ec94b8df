//===- CheckAssumptions.cpp - Have the call check what it can -------------===//

#include "Tile/Analysis/Functions.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Passes.h"
#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CHECKASSUMPTIONSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Whether every block runs `op`.
static bool isUnconditional(Operation *op, LaunchOp launch) {
  for (op = op->getParentOp(); op != launch; op = op->getParentOp())
    if (auto loop = dyn_cast<ParallelOp>(op);
        isa<scf::IfOp, LoopLikeOpInterface>(op) ||
        (loop && !loop.getDynamicExtents().empty()))
      return false;
  return true;
}

/// The ops of the launch that compute `value`, in order, if the host can run
/// them.
static FailureOr<SetVector<Operation *>> findHostSlice(Value value,
                                                       LaunchOp launch) {
  SetVector<Operation *> slice;
  SmallVector<Value> pending = {value};
  while (!pending.empty()) {
    Value next = pending.pop_back_val();
    if (!launch.getRegion().isAncestor(next.getParentRegion()))
      continue;
    Operation *op = next.getDefiningOp();
    if (!op || !isMemoryEffectFree(op) || isFunction(op))
      return failure();
    if (slice.insert(op))
      llvm::append_range(pending, getInputs(op));
  }
  return topologicalSort(slice);
}

static void check(AssumeOp assumption) {
  auto launch = assumption->getParentOfType<LaunchOp>();
  if (!launch) {
    IRRewriter(assumption)
        .replaceOpWithNewOp<AssertOp>(assumption, assumption.getCondition(),
                                      assumption.getMessage());
    return;
  }
  FailureOr<SetVector<Operation *>> slice =
      findHostSlice(assumption.getCondition(), launch);
  if (failed(slice) || !isUnconditional(assumption, launch))
    return;
  OpBuilder host(launch);
  IRMapping copies;
  for (Operation *op : *slice) {
    Operation *copy = host.clone(*op, copies);
    // The kernel must use the very size that is checked.
    if (isa<memref::DimOp>(op))
      op->replaceAllUsesWith(copy);
  }
  AssertOp::create(host, assumption.getLoc(),
                   copies.lookupOrDefault(assumption.getCondition()),
                   assumption.getMessage());
}

namespace {
struct CheckAssumptionsPass
    : tile::impl::CheckAssumptionsPassBase<CheckAssumptionsPass> {
  void runOnOperation() override {
    llvm::for_each(collect<AssumeOp>(getOperation()), check);
  }
};
} // namespace
