//===- Groups.cpp - Statements that share a launch ------------------------===//

#include "Groups.h"

#include "Tile/Analysis/Accesses.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/EquivalenceClasses.h"

using namespace mlir;
using namespace mlir::tile;

static bool isCore(const Statement &statement) {
  return statement.kind != Statement::Kind::Elementwise;
}

Statement *Group::findCore() {
  auto found = llvm::find_if(statements, isCore);
  return found == statements.end() ? nullptr : &*found;
}

namespace {
/// Which sizes are equal, because one loop runs along both. Each launch asserts
/// that.
class Sizes {
public:
  void learn(linalg::LinalgOp op) {
    for (unsigned loop = 0; loop < op.getNumLoops(); ++loop) {
      SmallVector<std::pair<Value, unsigned>> dims;
      op.mapIterationSpaceDimToAllOperandDims(loop, dims);
      for (auto [buffer, dim] : dims)
        classes.unionSets(name(dims[0].first, dims[0].second),
                          name(buffer, dim));
    }
  }

  bool areEqual(Value lhs, Value rhs) const {
    int64_t rank = cast<MemRefType>(lhs.getType()).getRank();
    return rank == cast<MemRefType>(rhs.getType()).getRank() &&
           llvm::all_of(llvm::seq(rank), [&](int64_t dim) {
             return classes.isEquivalent(name(lhs, dim), name(rhs, dim));
           });
  }

private:
  /// A buffer and its dimension, an index and 0, or null and a number.
  using Name = std::pair<Value, int64_t>;

  static Name name(Value buffer, int64_t dim) {
    auto type = cast<MemRefType>(buffer.getType());
    if (!type.isDynamicDim(dim))
      return {nullptr, type.getDimSize(dim)};
    auto workspace = buffer.getDefiningOp<WorkspaceOp>();
    if (!workspace)
      return {buffer, dim};
    Value size = workspace.getDynamicSizes()[type.getDynamicDimIndex(dim)];
    auto other = size.getDefiningOp<memref::DimOp>();
    return other && other.getConstantIndex() &&
                   isa<MemRefType>(other.getSource().getType())
               ? name(other.getSource(), *other.getConstantIndex())
               : Name{size, 0};
  }

  llvm::EquivalenceClasses<Name> classes;
};
} // namespace

/// Whether `other` may touch what `writer` writes, other than pointwise.
static bool crosses(Statement &writer, Statement &other) {
  Value written = writer.getOutput().get();
  return llvm::any_of(other.op->getOpOperands(), [&](OpOperand &operand) {
    Value buffer = operand.get();
    if (buffer == written)
      return !other.isPointwise(operand);
    return isa<MemRefType>(buffer.getType()) && !findSplat(buffer) &&
           mayOverlap(Memory::of(buffer), Memory::of(written));
  });
}

static bool canJoin(Group &group, Statement &next, const Sizes &sizes) {
  Statement &last = group.statements.back();
  for (Operation *op = last.op->getNextNode(); op != next.op;
       op = op->getNextNode())
    if (!isMemoryEffectFree(op) &&
        !hasSingleEffect<MemoryEffects::Allocate>(op))
      return false;
  return sizes.areEqual(last.getOutput().get(), next.getOutput().get()) &&
         !(isCore(next) && group.findCore()) &&
         llvm::none_of(group.statements, [&](Statement &each) {
           return crosses(each, next) || crosses(next, each);
         });
}

static bool mayFree(Operation *op) {
  auto effects = getEffectsRecursively(op);
  return !effects || llvm::any_of(*effects, [](const auto &effect) {
    return isa<MemoryEffects::Free>(effect.getEffect());
  });
}

static bool canSwap(Operation *first, Operation *second) {
  return !mayFree(second) &&
         llvm::none_of(getAccesses(first), [&](const Access &access) {
           return mayWrite(second, access.memory) ||
                  (access.isWrite && mayRead(second, access.memory));
         });
}

/// Moves the last elementwise statement that initialises the result of `core`
/// down next to `core`, if nothing is in the way.
static void fetchStart(MutableArrayRef<Statement> earlier, Statement &core) {
  Statement *start = nullptr;
  for (Statement &each : earlier)
    if (each.getOutput().get() == core.getOutput().get())
      start = &each;
  if (!start || isCore(*start))
    return;
  for (Operation *op = start->op->getNextNode(); op != core.op;
       op = op->getNextNode())
    if (!canSwap(start->op, op))
      return;
  start->op->moveBefore(core.op);
  std::rotate(start, start + 1, earlier.end());
}

/// Takes the last statement off `group`, if it only initialises `core`.
static Group splitOffStart(Group &group, Statement &core, const Sizes &sizes) {
  Group next{{group.statements.back()}};
  if (group.statements.size() == 1 ||
      group.statements.back().getOutput().get() != core.getOutput().get() ||
      !canJoin(next, core, sizes))
    return {};
  group.statements.pop_back();
  return next;
}

SmallVector<Group> tile::formGroups(SmallVector<Statement> statements) {
  Sizes sizes;
  for (auto [index, statement] : llvm::enumerate(statements)) {
    sizes.learn(statement.op);
    if (isCore(statement))
      fetchStart(MutableArrayRef(statements).take_front(index), statement);
  }
  SmallVector<Group> groups;
  for (Statement &statement : statements) {
    if (groups.empty() || !canJoin(groups.back(), statement, sizes))
      groups.push_back(!groups.empty() && isCore(statement)
                           ? splitOffStart(groups.back(), statement, sizes)
                           : Group());
    groups.back().statements.push_back(statement);
  }
  return groups;
}
