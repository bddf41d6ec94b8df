//===- Slopes.cpp - Sums of multiples of loops' variables -----------------===//

#include "Tile/Transforms/Utils/Slopes.h"

#include "Tile/Analysis/Scalars.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::tile;

/// It bounds the time that an expression with shared parts takes.
static constexpr int kMaxDepth = 12;

unsigned tile::getWidth(Value value) {
  return value.getType().isIndex() ? 64
                                   : value.getType().getIntOrFloatBitWidth();
}

static bool isOutside(Value value, Operation *loop) {
  return !loop->isAncestor(value.getParentBlock()->getParentOp());
}

static std::optional<int64_t> combine(Operation *op, ArrayRef<int64_t> slopes) {
  if (llvm::count(slopes, 0) == std::ssize(slopes))
    return 0;
  if (isa<arith::AddIOp, arith::SubIOp>(op))
    return isa<arith::AddIOp>(op) ? slopes[0] + slopes[1]
                                  : slopes[0] - slopes[1];
  if (isa<arith::IndexCastOp, arith::IndexCastUIOp, arith::TruncIOp>(op) &&
      getWidth(op->getResult(0)) <= getWidth(op->getOperand(0)))
    return slopes[0];
  std::optional<int64_t> factor = isa<arith::MulIOp>(op)
                                      ? getConstantIntValue(op->getOperand(1))
                                      : std::nullopt;
  if (factor && *factor >= -kMaxSlope && *factor <= kMaxSlope)
    return slopes[0] * *factor;
  return std::nullopt;
}

static std::optional<int64_t> follow(Value value, Value variable,
                                     Operation *loop, int depth) {
  if (value == variable)
    return 1;
  Operation *op = value.getDefiningOp();
  if (isOutside(value, loop) || !op)
    return 0;
  if (depth > kMaxDepth || op->getNumRegions() != 0 || !isPure(op))
    return std::nullopt;
  SmallVector<int64_t> slopes;
  for (Value operand : op->getOperands()) {
    std::optional<int64_t> slope = follow(operand, variable, loop, depth + 1);
    if (!slope)
      return std::nullopt;
    slopes.push_back(*slope);
  }
  std::optional<int64_t> slope = combine(op, slopes);
  return slope && std::abs(*slope) <= kMaxSlope ? slope : std::nullopt;
}

std::optional<int64_t> tile::findSlope(Value value, Value variable,
                                       Operation *loop) {
  return follow(value, variable, loop, 0);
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
