//===- Masks.cpp - Masks on a range of iterations -------------------------===//

#include "Masks.h"

#include "Tile/Analysis/Integers.h"
#include "Tile/Transforms/Utils/Recompute.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;

/// Sums of a few values below this cannot overflow.
static constexpr int64_t kMaxValue = int64_t{1} << 60;
static constexpr int64_t kMaxSlope = int64_t{1} << 24;

bool Mask::measure() {
  using enum arith::CmpIPredicate;
  arith::CmpIPredicate holds = plain
                                   ? comparison.getPredicate()
                                   : invertPredicate(comparison.getPredicate());
  int64_t step = getConstantIntValue(loop.getStep()).value_or(INT64_MAX);
  if (holds == eq || holds == ne || step > kMaxSlope)
    return false;
  isSigned = llvm::is_contained({slt, sle, sgt, sge}, holds);
  gap = llvm::is_contained({slt, sgt, ult, ugt}, holds) ? 1 : 0;
  sides[0].value = comparison.getLhs();
  sides[1].value = comparison.getRhs();
  if (llvm::is_contained({sgt, sge, ugt, uge}, holds))
    std::swap(sides[0], sides[1]);

  auto points = comparison->getParentOfType<ParallelOp>();
  for (Side &side : sides) {
    if (!canRecompute(side.value, loop))
      return false;
    auto grow = [&](Value variable,
                    int64_t distance) -> std::optional<int64_t> {
      std::optional<int64_t> slope =
          SlopeAnalysis(loop, variable).getSlope(side.value);
      return slope && *slope >= -kMaxSlope && *slope <= kMaxSlope
                 ? std::optional(*slope * distance)
                 : std::nullopt;
    };
    std::optional<int64_t> perIteration = grow(loop.getInductionVar(), step);
    if (!perIteration || std::abs(*perIteration) > kMaxSlope)
      return false;
    side.perIteration = *perIteration;
    for (size_t dim = 0; points && dim < points.getExtents().size(); ++dim) {
      std::optional<int64_t> reach = grow(points.getBody()->getArgument(dim),
                                          points.getExtents()[dim] - 1);
      if (!reach)
        return false;
      side.perVariable.push_back(*reach);
    }
  }
  return sides[0].perIteration != sides[1].perIteration;
}

void Mask::follow(scf::ForOp loop, Value condition, bool plain,
                  std::vector<Mask> &masks) {
  Operation *op = condition.getDefiningOp();
  if (!op || !loop->isAncestor(op))
    return;
  if (plain ? isa<arith::AndIOp>(op) : isa<arith::OrIOp>(op))
    for (Value operand : op->getOperands())
      if (operand.hasOneUse() || operand.getDefiningOp<arith::CmpIOp>())
        follow(loop, operand, plain, masks);
  if (isa<arith::XOrIOp>(op) && matchPattern(op->getOperand(1), m_One()))
    follow(loop, op->getOperand(0), !plain, masks);
  auto comparison = dyn_cast<arith::CmpIOp>(op);
  if (!comparison ||
      llvm::is_contained(
          llvm::map_range(masks, std::mem_fn(&Mask::getComparison)),
          comparison))
    return;
  if (Mask mask(loop, comparison, plain); mask.measure())
    masks.push_back(std::move(mask));
}

/// The arm of a select with the higher rank is the masked value. A constant
/// such as an infinity outranks zero, which outranks a computed value.
static int rankAsHiding(Value arm) {
  FloatAttr constant;
  if (!matchPattern(arm, m_Constant(&constant)))
    return 0;
  return constant.getValue().isZero() ? 1 : 2;
}

std::vector<Mask> Mask::find(scf::ForOp loop) {
  std::vector<Mask> masks;
  if (loop.getNumResults() != 0 || loop.getUnsignedCmp() ||
      !loop.getInductionVar().getType().isIndex())
    return masks;
  for (ParallelOp points : loop.getOps<ParallelOp>())
    for (arith::SelectOp choice : points.getOps<arith::SelectOp>())
      if (int rankDifference = rankAsHiding(choice.getFalseValue()) -
                               rankAsHiding(choice.getTrueValue()))
        follow(loop, choice.getCondition(), rankDifference > 0, masks);
  return masks;
}

static Value widen(tile::Builder &b, Value value, bool isSigned) {
  if (value.getType().isIndex())
    return b.castIndex(value, b.getI64Type());
  if (getWidth(value) == 64)
    return value;
  return isSigned ? b.createOrFold<arith::ExtSIOp>(b.getI64Type(), value)
                  : b.createOrFold<arith::ExtUIOp>(b.getI64Type(), value);
}

Value Mask::emitBoundary(Builder &b, Value iterations) const {
  using enum arith::CmpIPredicate;
  unsigned width = getWidth(sides[0].value);
  int64_t highest = width > 60 ? kMaxValue : llvm::maxIntN(width + !isSigned);
  int64_t lowest = isSigned ? -highest - 1 : 0;

  Value isExact = b.boolean(true);
  SmallVector<Value> starts;
  for (const Side &side : sides) {
    Value start = starts.emplace_back(
        widen(b, emitAtStart(b, side.value, loop), isSigned));
    Value low = b.i64(lowest);
    Value high = b.i64(highest);
    Value &limit = side.perIteration < 0 ? low : high;
    limit = b.sub(limit, b.mul(iterations, side.perIteration));
    for (int64_t reach : side.perVariable)
      (reach < 0 ? low : high) = b.sub(reach < 0 ? low : high, reach);
    isExact = b.bitAnd(isExact, b.compare(sge, start, low));
    isExact = b.bitAnd(isExact, b.compare(sle, start, high));
  }

  // An iteration is plain while this is not negative, at the worst point of the
  // parallel loop.
  Value slack = b.sub(b.sub(starts[1], starts[0]), gap);
  for (auto [less, more] :
       llvm::zip_equal(sides[0].perVariable, sides[1].perVariable))
    slack = b.add(slack, std::min<int64_t>(more - less, 0));
  int64_t speed = std::abs(sides[1].perIteration - sides[0].perIteration);
  Value reach =
      isPlainAtFirst() ? b.add(slack, speed) : b.sub(b.i64(speed - 1), slack);
  Value boundary = b.min(b.div(b.max(reach, 0), speed), iterations);
  return b.select(isExact, boundary, isPlainAtFirst() ? b.i64(0) : iterations);
}
