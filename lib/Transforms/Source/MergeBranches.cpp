//===- MergeBranches.cpp - One load of a tile for both arms of a branch ---===//

#include "Tile/Analysis/Elements.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Debug.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include "Tile/Transforms/Utils/Recompute.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile {
#define GEN_PASS_DEF_MERGEBRANCHESPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

#define DEBUG_TYPE "tile-merge-branches"

TILE_STATISTIC(numMerged, "Branches that became selects");

/// The copy or the store to a shared tile that ends `arm`, if what comes before
/// it may run whichever arm is taken.
static Operation *findOnlyWrite(Block &arm) {
  Operation *last = arm.getTerminator()->getPrevNode();
  auto copy = dyn_cast_if_present<CopyOp>(last);
  auto store = dyn_cast_if_present<StoreOp>(last);
  if (!(copy && copy.getSource() == copy.getTensor() && !isManual(copy)) &&
      !(store && isa<SharedType>(getArrayType(store))))
    return nullptr;
  for (Operation *op = &arm.front(); op != last; op = op->getNextNode())
    if (!isHarmless(op) &&
        !(isa<LoadOp>(op) && isa<MemRefType>(getArrayType(op))))
      return nullptr;
  return last;
}

/// Whether the two differ only in the origin of a copy, or in that one stores a
/// constant.
static bool areAlike(Operation *lhs, Operation *rhs) {
  auto isSame = [&](Value left, Value right) {
    return success(left == right || left.getType().isIntOrIndexOrFloat());
  };
  if (!OperationEquivalence::isEquivalentTo(
          lhs, rhs, isSame, nullptr, OperationEquivalence::IgnoreLocations))
    return false;
  if (isa<CopyOp>(lhs))
    return true;
  return isSameElement(lhs, rhs) &&
         (matchPattern(lhs->getOperand(0), m_Constant()) ||
          matchPattern(rhs->getOperand(0), m_Constant()));
}

static void merge(scf::IfOp branch) {
  if (!branch.elseBlock() || branch.getNumResults() != 0)
    return;
  Operation *kept = findOnlyWrite(*branch.thenBlock());
  Operation *other = findOnlyWrite(*branch.elseBlock());
  if (!kept || !other || !areAlike(kept, other))
    return;
  for (Block *arm : {branch.elseBlock(), branch.thenBlock()})
    for (Operation &op : llvm::make_early_inc_range(arm->without_terminator()))
      op.moveBefore(branch);
  tile::Builder b(kept);
  for (OpOperand &operand : kept->getOpOperands().take_front(
           isa<CopyOp>(kept) ? kept->getNumOperands() : 1))
    if (Value alternative = other->getOperand(operand.getOperandNumber());
        alternative != operand.get())
      operand.set(b.select(branch.getCondition(), operand.get(), alternative));
  other->erase();
  branch.erase();
  ++numMerged;
}

namespace {
struct MergeBranchesPass
    : tile::impl::MergeBranchesPassBase<MergeBranchesPass> {
  void runOnOperation() override {
    for (LaunchOp launch : collect<LaunchOp>(getOperation()))
      for (scf::IfOp branch : collect<scf::IfOp>(launch))
        if (branch->getParentOfType<PipelinedOp>())
          merge(branch);
  }
};
} // namespace
