//===- Producers.cpp - The part of a program that starts loads ------------===//

#include "Producers.h"

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Integers.h"
#include "Tile/Analysis/Names.h"

#include "Tile/Analysis/DirectCopies.h"
#include "Tile/Dialect/Internals.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

/// Describes memory that `op` reads and that may change within `scope`, or
/// nothing.
static std::string findVaryingData(Operation *op, Operation *scope) {
  bool isLaunch = isa<LaunchOp>(scope);
  for (const Access &access : getAccesses(op)) {
    if (access.isWrite)
      continue;
    if (mayChangeDuring(scope, access.memory))
      return nameOf(access.memory.root) + ", which the " +
             (!isLaunch && mayWrite(scope, access.memory) ? "loop" : "kernel") +
             " may write";
    // The producer has neither the consumers' registers nor its barriers.
    if (isLaunch && !access.memory.isTensor())
      return nameOf(access.memory.root) + ", which belongs to the consumers";
  }
  return {};
}

/// Whether running `op` once more would go unnoticed.
static bool hasOnlyReads(Operation *op) {
  auto effects = getEffectsRecursively(op);
  return effects && llvm::all_of(*effects, [](const auto &effect) {
           return isa<MemoryEffects::Read>(effect.getEffect());
         });
}

/// Adds to `slice` the ops inside `scope` that compute `values`, definitions
/// first. The ops must give the same values whenever they run: they may use
/// loop counters, and read only what `scope` never writes. Describes the first
/// input that breaks this rule, or nothing.
static std::string collectInvariantSlice(ValueRange values, Operation *scope,
                                         SetVector<Operation *> &slice) {
  for (Value value : values) {
    Operation *parent = value.getParentBlock()->getParentOp();
    if (!scope->isAncestor(parent))
      continue;
    Operation *op = value.getDefiningOp();
    if (!op) {
      if (parent != scope && !getCountedLoop(value))
        return "a value that is carried by " + describeOp(parent);
      continue;
    }
    if (slice.contains(op))
      continue;
    if (!hasOnlyReads(op))
      return describeOp(op) + ", which cannot run twice";
    std::string varying = findVaryingData(op, scope);
    if (varying.empty())
      varying =
          collectInvariantSlice(getInputs(op).getArrayRef(), scope, slice);
    if (!varying.empty())
      return varying;
    slice.insert(op);
  }
  return {};
}

/// The operands that decide how often the regions of `op` run, unless the
/// regions also decide that.
static std::optional<ValueRange> getControl(Operation *op) {
  if (isa<scf::ForOp, PipelinedOp>(op))
    return op->getOperands().take_front(3);
  if (isa<scf::IfOp>(op))
    return op->getOperands();
  return std::nullopt;
}

std::string ProducerWork::add(Operation *load) {
  std::string varying = findVaryingData(load, scope);
  if (!varying.empty())
    return "it reads " + varying;
  SetVector<Value> inputs = getInputs(load);
  inputs.remove_if(
      [](Value input) { return isa<SharedType, RingType>(input.getType()); });
  varying = collectInvariantSlice(inputs.getArrayRef(), scope, statements);
  if (!varying.empty())
    return "its indices depend on " + varying;
  for (Operation *op = load->getParentOp(); op != scope;
       op = op->getParentOp()) {
    std::optional<ValueRange> control = getControl(op);
    if (!control)
      return "it is inside " + describeOp(op) +
             ", whose course is not known in advance";
    varying = collectInvariantSlice(*control, scope, statements);
    if (!varying.empty())
      return (isa<scf::IfOp>(op) ? "its condition depends on "
                                 : "the bounds of its loop depend on ") +
             varying;
    skeleton.insert(op);
  }
  addAssumptions(load);
  statements.insert(load);
  return {};
}

/// Adds the assumptions that hold at `load`, since its vector width may depend
/// on them.
void ProducerWork::addAssumptions(Operation *load) {
  for (Operation *op = load; op != scope; op = op->getParentOp())
    for (AssumeOp assumption : op->getBlock()->getOps<AssumeOp>())
      if (SetVector<Operation *> slice = statements;
          assumption->isBeforeInBlock(op) &&
          collectInvariantSlice(assumption.getCondition(), scope, slice)
              .empty()) {
        statements = std::move(slice);
        statements.insert(assumption);
      }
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

std::string tile::findLoopObstacle(Operation *load) {
  auto loop = dyn_cast<ParallelOp>(load);
  if (!loop)
    return describeOp(load) + " is not a parallel loop";
  return loop.getLayout() ? "" : "it has no layout yet";
}

std::string tile::findAsyncLoadObstacle(Operation *load) {
  if (isa<TmaLoadOp>(load))
    return {};
  if (std::string obstacle = findLoopObstacle(load); !obstacle.empty())
    return obstacle;
  auto loop = cast<ParallelOp>(load);
  if (std::string obstacle = DirectCopy::findObstacle(loop); !obstacle.empty())
    return obstacle;
  Value tile = (*loop.getOps<StoreOp>().begin()).getArray();
  if (!overwrites(load, tile))
    return "it is not known to overwrite all of " + nameOf(tile);
  return {};
}

OpOperand *tile::getLoadedTile(Operation *load) {
  if (!findAsyncLoadObstacle(load).empty())
    return nullptr;
  if (auto tma = dyn_cast<TmaLoadOp>(load))
    return &tma.getTileMutable();
  StoreOp store = *cast<ParallelOp>(load).getOps<StoreOp>().begin();
  return &store.getArrayMutable();
}
