//===- Recompute.cpp - A loop's values, outside the loop ------------------===//

#include "Tile/Transforms/Utils/Recompute.h"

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
