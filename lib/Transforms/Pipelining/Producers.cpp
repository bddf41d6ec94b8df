//===- Producers.cpp - The part of a program that starts loads ------------===//

#include "Producers.h"

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/Scalars.h"
#include "Tile/Dialect/Internals.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

/// Whether nothing in `scope` writes what `op` reads.
static bool readsConstantData(Operation *op, Operation *scope) {
  return llvm::all_of(getAccesses(op), [&](const Access &access) {
    // Another role has neither the launch's registers nor its barriers.
    return access.isWrite ||
           (!mayWrite(scope, access.memory) &&
            (access.memory.isTensor() || !isa<LaunchOp>(scope)));
  });
}

/// Whether running `op` once more would go unnoticed.
static bool hasOnlyReads(Operation *op) {
  auto effects = getEffectsRecursively(op);
  return effects && llvm::all_of(*effects, [](const auto &effect) {
           return isa<MemoryEffects::Read>(effect.getEffect());
         });
}

/// Adds to `slice` the ops inside `scope` that compute `values`, producers
/// first. Fails unless they would give the same values at any other time: they
/// may use loop counters, and read only what `scope` never writes.
static LogicalResult collectTimelessSlice(ValueRange values, Operation *scope,
                                          SetVector<Operation *> &slice) {
  for (Value value : values) {
    if (!scope->isAncestor(value.getParentBlock()->getParentOp()))
      continue;
    Operation *op = value.getDefiningOp();
    if (!op) {
      if (value.getParentBlock()->getParentOp() != scope &&
          !getCountedLoop(value))
        return failure();
      continue;
    }
    if (slice.contains(op))
      continue;
    if (!hasOnlyReads(op) || !readsConstantData(op, scope))
      return failure();
    if (failed(collectTimelessSlice(getInputs(op).getArrayRef(), scope, slice)))
      return failure();
    slice.insert(op);
  }
  return success();
}

/// The operands that decide how often the regions of `op` run, if none of its
/// regions has a say in that.
static std::optional<ValueRange> getControl(Operation *op) {
  if (isa<scf::ForOp, PipelinedOp>(op))
    return op->getOperands().take_front(3);
  if (isa<scf::IfOp>(op))
    return op->getOperands();
  return std::nullopt;
}

ProducerWork::Obstacle ProducerWork::add(Operation *load) {
  if (!readsConstantData(load, scope))
    return Obstacle::Source;
  SetVector<Value> inputs = getInputs(load);
  inputs.remove_if(
      [](Value input) { return isa<SharedType, RingType>(input.getType()); });
  if (failed(collectTimelessSlice(inputs.getArrayRef(), scope, statements)))
    return Obstacle::Indices;
  for (Operation *op = load->getParentOp(); op != scope;
       op = op->getParentOp()) {
    std::optional<ValueRange> control = getControl(op);
    if (!control || failed(collectTimelessSlice(*control, scope, statements)))
      return Obstacle::Control;
    skeleton.insert(op);
  }
  statements.insert(load);
  return Obstacle::None;
}

void ProducerWork::clone(OpBuilder &b, Region &region,
                         IRMapping &mapping) const {
  for (Operation &op : region.getOps()) {
    if (statements.contains(&op))
      b.clone(op, mapping)->removeAttr(kPrefetchAttr);
    if (!skeleton.contains(&op))
      continue;
    auto operand = [&](int i) {
      return mapping.lookupOrDefault(op.getOperand(i));
    };
    OpBuilder::InsertionGuard guard(b);
    Operation *copy = nullptr;
    if (isa<scf::IfOp>(op)) {
      copy = scf::IfOp::create(b, op.getLoc(), operand(0),
                               /*withElseRegion=*/true);
    } else {
      auto loop = scf::ForOp::create(b, op.getLoc(), operand(0), operand(1),
                                     operand(2));
      if (auto original = dyn_cast<scf::ForOp>(op))
        loop.setUnsignedCmp(original.getUnsignedCmp());
      mapping.map(op.getRegion(0).getArgument(0), loop.getInductionVar());
      copy = loop;
    }
    for (auto [from, to] :
         llvm::zip_equal(op.getRegions(), copy->getRegions())) {
      b.setInsertionPointToStart(&to.front());
      clone(b, from, mapping);
    }
  }
}

OpOperand *tile::getLoadedTile(Operation *load) {
  if (auto tma = dyn_cast<TmaLoadOp>(load))
    return &tma.getTileMutable();
  auto loop = dyn_cast<ParallelOp>(load);
  if (!loop || !loop.getLayout())
    return nullptr;
  StoreOp only;
  WalkResult result = loop.walk([&](Operation *op) {
    if (op == loop || isa<LoadOp>(op) || isMemoryEffectFree(op))
      return WalkResult::advance();
    bool isFirst = !only && op->getParentOp() == loop;
    only = dyn_cast<StoreOp>(op);
    return WalkResult(success(isFirst && only));
  });
  return !result.wasInterrupted() && only && DirectCopy::match(only) &&
                 overwrites(loop, only.getArray())
             ? &only.getArrayMutable()
             : nullptr;
}
