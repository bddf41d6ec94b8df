//===- MergeBranches.cpp - One write for both arms of a branch ------------===//

#include "Tile/Analysis/Elements.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Debug.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include "Tile/Analysis/Accesses.h"
#include "Tile/Transforms/Utils/Recompute.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile {
#define GEN_PASS_DEF_MERGEBRANCHESPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

#define DEBUG_TYPE "tile-merge-branches"

TILE_STATISTIC(numMerged, "Pairs of writes that became one");

/// The store to memory that ends `arm`, or its load of a tile in a pipelined
/// loop.
static Operation *findLastWrite(Block &arm) {
  Operation *last = arm.getTerminator()->getPrevNode();
  if (auto copy = dyn_cast_if_present<CopyOp>(last))
    return copy.getSource() == copy.getTensor() && !isManual(copy) &&
                   copy->getParentOfType<PipelinedOp>()
               ? last
               : nullptr;
  return isa_and_present<StoreOp>(last) &&
                 isa<SharedType, MemRefType>(getArrayType(last))
             ? last
             : nullptr;
}

/// Whether the two differ only in the origin of a copy, or in the stored value.
static bool areAlike(Operation *lhs, Operation *rhs) {
  auto isSame = [&](Value left, Value right) {
    return success(left == right || left.getType().isIntOrIndexOrFloat());
  };
  return OperationEquivalence::isEquivalentTo(
             lhs, rhs, isSame, nullptr,
             OperationEquivalence::IgnoreLocations) &&
         (isa<CopyOp>(lhs) || isSameElement(lhs, rhs));
}

/// Nothing has been folded yet.
static bool storesConstant(Operation *store) {
  Value value = store->getOperand(0);
  while (auto cast = value.getDefiningOp<CastOpInterface>())
    value = cast->getOperand(0);
  return matchPattern(value, m_Constant());
}

/// Whether the two stores may be an asynchronous copy with a mask.
static bool mayBeMaskedCopy(Operation *lhs, Operation *rhs) {
  return isa<StoreOp>(lhs) && isa<SharedType>(getArrayType(lhs)) &&
         lhs->getParentOfType<PipelinedOp>() &&
         (storesConstant(lhs) || storesConstant(rhs));
}

/// A bounds test makes any index safe, but nothing tests an address.
static bool canSpeculate(Operation *load, scf::IfOp branch) {
  Memory memory = Memory::of(getArrayOperand(load).get());
  return memory.isTensor() && !memory.root.getDefiningOp<TensorAtOp>() &&
         !mayWrite(branch, memory);
}

static bool isOutside(Value value, scf::IfOp branch) {
  return !branch->isAncestor(value.getParentBlock()->getParentOp());
}

static void hoistFromArms(scf::IfOp branch, bool withLoads) {
  for (Block *arm : {branch.elseBlock(), branch.thenBlock()})
    for (Operation &op :
         llvm::make_early_inc_range(arm->without_terminator())) {
      // A load may rest on what is assumed before it.
      withLoads &= !isa<AssumeOp>(op) && op.getNumRegions() == 0;
      if ((isHarmless(&op) ||
           (withLoads && isa<LoadOp>(op) && canSpeculate(&op, branch))) &&
          llvm::all_of(op.getOperands(), [&](Value operand) {
            return isOutside(operand, branch);
          }))
        op.moveBefore(branch);
    }
}

static void merge(scf::IfOp branch) {
  if (!branch.elseBlock() || branch.getNumResults() != 0)
    return;
  Operation *kept = findLastWrite(*branch.thenBlock());
  Operation *other = findLastWrite(*branch.elseBlock());
  if (!kept || !other || !areAlike(kept, other))
    return;
  hoistFromArms(branch, mayBeMaskedCopy(kept, other));
  SmallVector<OpOperand *> chosen;
  for (OpOperand &operand : kept->getOpOperands()) {
    bool mayDiffer = isa<CopyOp>(kept) ? operand.get().getType().isIndex()
                                       : operand.getOperandNumber() == 0;
    if (mayDiffer &&
        operand.get() != other->getOperand(operand.getOperandNumber()))
      chosen.push_back(&operand);
    else if (!isOutside(operand.get(), branch))
      return;
  }

  tile::Builder b(branch);
  SmallVector<Type> types;
  for (OpOperand *operand : chosen) {
    types.push_back(operand->get().getType());
    branch.thenYield().getResultsMutable().append(operand->get());
    branch.elseYield().getResultsMutable().append(
        other->getOperand(operand->getOperandNumber()));
  }
  auto choice =
      scf::IfOp::create(b, types, branch.getCondition(), /*addThenBlock=*/false,
                        /*addElseBlock=*/false);
  choice.getThenRegion().takeBody(branch.getThenRegion());
  choice.getElseRegion().takeBody(branch.getElseRegion());
  kept->moveAfter(choice);
  for (auto [operand, result] : llvm::zip_equal(chosen, choice.getResults()))
    operand->set(result);
  other->erase();
  branch.erase();
  ++numMerged;
}

namespace {
struct MergeBranchesPass
    : tile::impl::MergeBranchesPassBase<MergeBranchesPass> {
  void runOnOperation() override {
    for (LaunchOp launch : collect<LaunchOp>(getOperation()))
      llvm::for_each(collect<scf::IfOp>(launch), merge);
  }
};
} // namespace
