//===- Slopes.cpp - How an integer changes with a counter -----------------===//

#include "Arithmetic.h"
#include "Tile/Analysis/Integers.h"
#include "Tile/Dialect/Tile.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/Support/CheckedArithmetic.h"
#include "llvm/Support/SaveAndRestore.h"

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

SlopeAnalysis::Change SlopeAnalysis::Change::by(std::optional<int64_t> slope) {
  if (slope.value_or(0) == 0)
    return {slope, slope ? Trend::Constant : Trend::Unknown};
  return {slope, *slope > 0 ? Trend::Rising : Trend::Falling};
}

SlopeAnalysis::SlopeAnalysis(Operation *at, Value variable, int64_t runLength,
                             Trust trust, int64_t stride)
    : integers(at, trust), variable(variable), runLength(runLength),
      stride(stride) {
  if (runLength > 0)
    integers.alignedVariable = {variable, llvm::Log2_64(runLength * stride)};
}

bool SlopeAnalysis::isContiguous(Value value) {
  return getSlope(value) == 1 &&
         integers.getDivisor(value, runLength) == runLength;
}

bool SlopeAnalysis::isAlignedConstant(Value value) {
  return getSlope(value) == 0 &&
         integers.getDivisor(value, runLength) == runLength;
}

Trend SlopeAnalysis::getTrendOfControl(Operation *op) {
  auto operand = [&](int i) { return getTrend(op->getOperand(i)); };
  if (isa<scf::IfOp>(op))
    return operand(0) == Trend::Constant ? Trend::Constant : Trend::Unknown;
  return combine(operand(1), reverse(combine(operand(0), operand(2))));
}

SlopeAnalysis::Change SlopeAnalysis::getChange(Value value) {
  if (value == variable)
    return Change::by(stride);
  if (!variable.getParentRegion()->isAncestor(value.getParentRegion()))
    return Change::by(0);
  if (auto found = changes.find(value); found != changes.end())
    return found->second;
  if (integers.depth == IntegerAnalysis::kMaxDepth)
    return Change::by(std::nullopt);

  llvm::SaveAndRestore deeper(integers.depth, integers.depth + 1);
  auto follow = [&] {
    if (auto argument = dyn_cast<BlockArgument>(value))
      return followArgument(argument);
    if (value.getType().isIntOrIndex())
      if (LinearForm form = integers.getLinearForm(value);
          !form.terms.contains(value))
        return followSum(form);
    return followOp(value.getDefiningOp());
  };
  Change change = follow();
  return changes[value] = change;
}

SlopeAnalysis::Change SlopeAnalysis::followArgument(BlockArgument argument) {
  std::optional<Counter> counter = Counter::of(argument);
  if (!counter)
    return Change::by(std::nullopt);
  if (!getCountedLoop(argument))
    return Change::by(0);
  Change first = getChange(cast<Value>(counter->first));
  Change step = getChange(cast<Value>(counter->step));
  return step.slope == 0
             ? first
             : Change{std::nullopt, combine(first.trend, step.trend)};
}

SlopeAnalysis::Change SlopeAnalysis::followSum(const LinearForm &form) {
  Change sum = Change::by(0);
  for (auto [term, coefficient] : form.terms) {
    Change own = getChange(term);
    sum.slope = sum.slope && own.slope
                    ? llvm::checkedMulAdd(*own.slope, coefficient, *sum.slope)
                    : std::nullopt;
    sum.trend =
        combine(sum.trend, coefficient > 0 ? own.trend : reverse(own.trend));
  }
  return sum.slope ? Change::by(sum.slope) : sum;
}

/// Whether equal operands give `op` equal results for all values of the
/// variable.
bool SlopeAnalysis::isRepeatable(Operation *op) {
  auto load = dyn_cast<LoadOp>(op);
  if (!load)
    return op->getNumRegions() == 0 && isMemoryEffectFree(op);
  // Each block has its own tiles, and each thread its own local arrays.
  Type array = load.getArray().getType();
  return isa<MemRefType>(array) ||
         (isa<ParallelOp>(variable.getParentBlock()->getParentOp()) &&
          !isa<LocalType>(array));
}

SlopeAnalysis::Change SlopeAnalysis::followOp(Operation *op) {
  if (!isRepeatable(op))
    return Change::by(std::nullopt);
  if (llvm::all_of(op->getOperands(), [&](Value operand) {
        return isa<ShapedType>(operand.getType())
                   ? isa<LoadOp, memref::DimOp>(op)
                   : getSlope(operand) == 0;
      }))
    return Change::by(0);
  // An unsigned index wraps round only far outside any tensor.
  if (integers.trust == Trust::NoOverflow && isa<arith::IndexCastUIOp>(op) &&
      getWidth(op->getOperand(0)) >= 32)
    return getChange(op->getOperand(0));
  if (std::optional<int64_t> slope = findSlopeInRun(op))
    return Change::by(slope);
  if (std::optional<int64_t> slope = findSlopeOfScaled(op))
    return Change::by(slope);
  return {std::nullopt, findTrend(op)};
}

/// Of a cast or an exact division of a value that rises by a power of two, as
/// in `(n + 2 * j) / 2`. The run must not wrap round.
std::optional<int64_t> SlopeAnalysis::findSlopeOfScaled(Operation *op) {
  using namespace arith;
  int64_t divisor = isa<IndexCastOp, IndexCastUIOp, ExtSIOp, ExtUIOp>(op)
                        ? 1
                        : findFloorDivisor(op);
  if (divisor < 1 || !op->getOperand(0).getType().isIntOrIndex())
    return std::nullopt;
  Value source = op->getOperand(0);
  int64_t slope = getSlope(source).value_or(0);
  if (slope < 2 || slope > INT32_MAX || !llvm::isPowerOf2_64(slope) ||
      slope % divisor != 0)
    return std::nullopt;
  int64_t span = slope * runLength;
  bool isSafe = runLength == 0 ? integers.trust == Trust::NoOverflow &&
                                     getWidth(source) >= 32
                               : llvm::Log2_64(span) < getWidth(source) &&
                                     integers.getDivisor(source, span) == span;
  return isSafe ? std::optional(slope / divisor) : std::nullopt;
}

/// An aligned run crosses no multiple of its length. So it neither wraps round,
/// nor meets a bound or a divisor that is such a multiple.
std::optional<int64_t> SlopeAnalysis::findSlopeInRun(Operation *op) {
  using namespace arith;
  if (runLength == 0 || !isa_and_present<ArithDialect>(op->getDialect()) ||
      op->getNumOperands() == 0 || op->getNumOperands() > 2 ||
      !op->getOperand(0).getType().isIntOrIndex() ||
      llvm::Log2_64(runLength) >= getWidth(op->getOperand(0)))
    return std::nullopt;
  auto slopeIf = [](bool holds, int64_t slope) {
    return holds ? std::optional(slope) : std::nullopt;
  };
  Value lhs = op->getOperand(0);
  if (isa<IndexCastOp, IndexCastUIOp, ExtSIOp, ExtUIOp>(op))
    return slopeIf(isContiguous(lhs), 1);
  if (op->getNumOperands() != 2)
    return std::nullopt;

  Value rhs = op->getOperand(1);
  if (auto test = dyn_cast<CmpIOp>(op)) {
    using enum CmpIPredicate;
    if (llvm::is_contained({sgt, sle, ugt, ule}, test.getPredicate()))
      std::swap(lhs, rhs);
    return slopeIf(!llvm::is_contained({eq, ne}, test.getPredicate()) &&
                       isContiguous(lhs) && isAlignedConstant(rhs),
                   0);
  }
  if (!isContiguous(lhs))
    return std::nullopt;
  std::optional<int64_t> number = getConstantIntValue(rhs);
  if (isa<ShRUIOp, ShRSIOp>(op))
    return slopeIf(number >= llvm::Log2_64(runLength), 0);
  if (isa<AndIOp>(op) && number && (~*number & (runLength - 1)) == 0)
    return 1;
  if (!isAlignedConstant(rhs))
    return std::nullopt;
  if (isa<AndIOp, DivUIOp>(op))
    return 0;
  if (isa<OrIOp, XOrIOp, RemUIOp>(op))
    return 1;
  if (isa<FloorDivSIOp>(op))
    return slopeIf(integers.isNonNegative(rhs), 0);
  return slopeIf(isa<DivSIOp, RemSIOp>(op) && integers.isNonNegative(lhs),
                 isa<RemSIOp>(op) ? 1 : 0);
}

Trend SlopeAnalysis::findTrend(Operation *op) {
  using namespace arith;
  auto operand = [&](int i) { return getTrend(op->getOperand(i)); };
  if (isa<AddIOp, MulIOp, MinSIOp, MinUIOp, MaxSIOp, MaxUIOp>(op))
    return combine(operand(0), operand(1));
  if (isa<SubIOp, DivSIOp, DivUIOp, CeilDivSIOp, CeilDivUIOp, FloorDivSIOp,
          ShRSIOp, ShRUIOp>(op))
    return combine(operand(0), reverse(operand(1)));
  if (isIntegerCast(op))
    return operand(0);
  if (isa<SelectOp>(op) && operand(0) == Trend::Constant)
    return combine(operand(1), operand(2));
  return Trend::Unknown;
}
