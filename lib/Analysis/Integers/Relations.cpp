//===- Relations.cpp - An index against a run-time size -------------------===//

#include "Arithmetic.h"
#include "Tile/Analysis/Integers.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/IR/Instructions.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

namespace {
/// `(limit + addend) / divisor`, rounded down.
struct Quotient {
  int64_t addend = 0;
  int64_t divisor = 1;
};
} // namespace

/// Sums of addends and divisors up to this size cannot overflow.
static constexpr int64_t kMaxConstant = INT32_MAX;

/// The form of `value`, if it is non-negative and the sum does not wrap round.
static std::optional<LinearForm> findExactForm(IntegerAnalysis &integers,
                                               Value value) {
  LinearForm form = integers.getLinearForm(value);
  llvm::ConstantRange sum = integers.getRange(form);
  return sum.isAllNonNegative() && sum.getMinSignedBits() <= getWidth(value)
             ? std::optional(form)
             : std::nullopt;
}

/// `value - limit`, if that is a constant.
static std::optional<int64_t> findExcess(IntegerAnalysis &integers, Value value,
                                         const LinearForm &limit) {
  std::optional<LinearForm> form = findExactForm(integers, value);
  if (!form || failed(form->add(limit, -1)) || !form->terms.empty() ||
      form->constant < -kMaxConstant || form->constant > kMaxConstant)
    return std::nullopt;
  return form->constant;
}

static std::optional<Quotient>
matchQuotient(IntegerAnalysis &integers, Value value, const LinearForm &limit) {
  using namespace arith;
  if (std::optional<int64_t> excess = findExcess(integers, value, limit))
    return Quotient{*excess, 1};
  std::optional<LinearForm> form = findExactForm(integers, value);
  if (!form || form->constant != 0 || form->terms.size() != 1 ||
      form->terms.front().second != 1)
    return std::nullopt;
  Operation *op = form->terms.front().first.getDefiningOp();
  bool roundsUp = isa_and_present<CeilDivUIOp, CeilDivSIOp>(op);
  // The dividend is not negative, so a signed division rounds down too.
  int64_t divisor = roundsUp || isa_and_present<DivSIOp>(op)
                        ? getConstantIntValue(op->getOperand(1)).value_or(0)
                        : findFloorDivisor(op);
  if (divisor < 1 || divisor > kMaxConstant)
    return std::nullopt;
  std::optional<int64_t> excess =
      findExcess(integers, op->getOperand(0), limit);
  if (!excess)
    return std::nullopt;
  return Quotient{*excess + (roundsUp ? divisor - 1 : 0), divisor};
}

/// Whether a comparison that holds here puts `index` below `size`. It looks at
/// the uses of `limit`, and of its casts.
bool IntegerAnalysis::isComparedBelow(const LinearForm &index,
                                      const LinearForm &size, Value limit) {
  return llvm::any_of(limit.getUses(), [&](OpOperand &use) {
    Operation *user = use.getOwner();
    if (isIntegerCast(user))
      return findExcess(*this, user->getResult(0), size) == 0 &&
             isComparedBelow(index, size, user->getResult(0));
    auto test = dyn_cast<arith::CmpIOp>(user);
    std::optional<bool> holds = test ? findTruth(test) : std::nullopt;
    if (!holds)
      return false;
    llvm::CmpInst::Predicate predicate = getRelation(use, *holds);
    std::optional<int64_t> margin =
        findExcess(*this, test->getOperand(1 - use.getOperandNumber()), index);
    // Both sides are non-negative, so the sign of the predicate is of no
    // matter.
    return (llvm::ICmpInst::isGT(predicate) && margin >= 0) ||
           (llvm::ICmpInst::isGE(predicate) && margin >= 1);
  });
}

bool IntegerAnalysis::isBelow(Value value, Value limit) {
  std::optional<LinearForm> index = findExactForm(*this, value);
  std::optional<LinearForm> size = findExactForm(*this, limit);
  if (!index || !size)
    return false;
  if (getRange(*index).getSignedMax().slt(getRange(*size).getSignedMin()) ||
      isComparedBelow(*index, *size, limit))
    return true;
  return llvm::any_of(index->terms, [&](std::pair<Value, int64_t> term) {
    auto [variable, factor] = term;
    std::optional<Counter> counter = Counter::of(variable);
    auto end = counter ? dyn_cast<Value>(counter->end) : Value();
    if (!end || factor < 1 || !isNonNegative(variable))
      return false;
    std::optional<Quotient> count = matchQuotient(*this, end, *size);
    if (!count || factor > count->divisor)
      return false;
    // `divisor * end - limit` is at most the addend, and a multiple of `unit`.
    int64_t unit =
        std::gcd(count->divisor, getDivisor(limit, kMaxConstant + 1));
    int64_t overhang = llvm::divideFloorSigned(count->addend, unit) * unit;
    LinearForm rest = *index;
    rest.terms.erase(variable);
    return getRange(rest).getSignedMax().slt(count->divisor - overhang);
  });
}
