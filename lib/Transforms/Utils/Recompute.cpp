//===- Recompute.cpp - A loop's values, outside the loop ------------------===//

#include "Tile/Transforms/Utils/Recompute.h"

#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/Integers.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::tile;

static bool isOutside(Value value, Operation *loop) {
  return !loop->isAncestor(value.getParentBlock()->getParentOp());
}

bool tile::canRecompute(Value value, Operation *loop) {
  SetVector<Value> sources;
  sources.insert(value);
  for (size_t next = 0; next < sources.size(); ++next) {
    if (isOutside(sources[next], loop) || Counter::of(sources[next]))
      continue;
    Operation *op = sources[next].getDefiningOp();
    if (!op || op->getNumRegions() != 0 || !isPure(op))
      return false;
    sources.insert_range(op->getOperands());
  }
  return true;
}

static Value emitOnce(tile::Builder &b, Value value, Operation *loop,
                      IRMapping &known) {
  if (isOutside(value, loop) || known.contains(value))
    return known.lookupOrDefault(value);
  Operation *op = value.getDefiningOp();
  if (!op)
    return getCountedLoop(value) ? loop->getOperand(0) : b.index(0);
  for (Value operand : op->getOperands())
    known.map(operand, emitOnce(b, operand, loop, known));
  b.clone(*op, known);
  return known.lookup(value);
}

Value tile::emitAtStart(Builder &b, Value value, Operation *loop) {
  IRMapping known;
  return emitOnce(b, value, loop, known);
}

bool tile::isSameElement(Operation *lhs, Operation *rhs, Operation *loop) {
  SetVector<std::pair<Value, Value>> pairs;
  if (getArrayType(lhs) != getArrayType(rhs))
    return false;
  pairs.insert({getArrayOperand(lhs).get(), getArrayOperand(rhs).get()});
  for (auto [left, right] : llvm::zip_equal(getIndices(lhs), getIndices(rhs)))
    pairs.insert({left, right});

  for (size_t next = 0; next < pairs.size(); ++next) {
    auto [left, right] = pairs[next];
    if (left == right &&
        !(loop && loop->isAncestor(left.getParentBlock()->getParentOp())))
      continue;
    Operation *a = left.getDefiningOp();
    Operation *b = right.getDefiningOp();
    if (!a || !b || a->getNumResults() != 1 || a->getNumRegions() != 0 ||
        !isMemoryEffectFree(a) || a->getName() != b->getName() ||
        a->getAttrDictionary() != b->getAttrDictionary() ||
        left.getType() != right.getType() ||
        a->getNumOperands() != b->getNumOperands())
      return false;
    for (auto [x, y] : llvm::zip_equal(a->getOperands(), b->getOperands()))
      pairs.insert({x, y});
  }
  return true;
}
