//===- Trends.cpp - How one index changes with another --------------------===//

#include "Tile/Analysis/Trends.h"

#include "Prover.h"
#include "Tile/Analysis/Scalars.h"
#include "Tile/Dialect/Tile.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

/// Of a value that grows with each of two others.
static Trend combine(Trend lhs, Trend rhs) {
  if (lhs == Trend::Constant)
    return rhs;
  return rhs == Trend::Constant || rhs == lhs ? lhs : Trend::Unknown;
}

static Trend reverse(Trend trend) {
  if (trend == Trend::Rising)
    return Trend::Falling;
  return trend == Trend::Falling ? Trend::Rising : trend;
}

static Trend followOp(Operation *op, Prover<Trend> &trend) {
  bool readsTensor =
      isa<LoadOp>(op) && isa<MemRefType>(cast<LoadOp>(op).getArray().getType());
  if (op->getNumRegions() != 0 || !(readsTensor || isMemoryEffectFree(op)))
    return Trend::Unknown;
  auto isConstant = [&](Value value) {
    return trend(value) == Trend::Constant;
  };
  if (llvm::all_of(op->getOperands(), isConstant))
    return Trend::Constant;

  auto operand = [&](int i) { return trend(op->getOperand(i)); };
  if (isa<arith::AddIOp, arith::MulIOp, arith::MinSIOp, arith::MinUIOp,
          arith::MaxSIOp, arith::MaxUIOp>(op))
    return combine(operand(0), operand(1));
  if (isa<arith::SubIOp, arith::DivSIOp, arith::DivUIOp, arith::CeilDivSIOp,
          arith::CeilDivUIOp, arith::FloorDivSIOp, arith::ShRSIOp,
          arith::ShRUIOp>(op))
    return combine(operand(0), reverse(operand(1)));
  if (isa<arith::IndexCastOp, arith::IndexCastUIOp, arith::ExtSIOp,
          arith::ExtUIOp, arith::TruncIOp>(op))
    return operand(0);
  if (isa<arith::SelectOp>(op) && isConstant(op->getOperand(0)))
    return combine(operand(1), operand(2));
  return Trend::Unknown;
}

Trend tile::getTrend(Value value, Value variable) {
  auto rule = [&](Value current, Prover<Trend> &trend) {
    if (current == variable)
      return Trend::Rising;
    if (!variable.getParentRegion()->isAncestor(current.getParentRegion()))
      return Trend::Constant;
    if (Operation *op = current.getDefiningOp())
      return followOp(op, trend);
    if (current.getParentBlock() == variable.getParentBlock())
      return Trend::Constant;
    // The first value and the step.
    LoopLikeOpInterface loop = getCountedLoop(current);
    return loop
               ? combine(trend(loop->getOperand(0)), trend(loop->getOperand(2)))
               : Trend::Unknown;
  };
  return Prover<Trend>(rule)(value);
}

Trend tile::getTrendOfControl(Operation *op, Value variable) {
  auto operand = [&](int i) { return getTrend(op->getOperand(i), variable); };
  if (isa<scf::IfOp>(op))
    return operand(0) == Trend::Constant ? Trend::Constant : Trend::Unknown;
  return combine(operand(1), reverse(combine(operand(0), operand(2))));
}
