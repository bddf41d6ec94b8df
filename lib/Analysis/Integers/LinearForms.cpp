//===- LinearForms.cpp - Integers as sums of terms ------------------------===//

#include "Arithmetic.h"
#include "Tile/Analysis/Integers.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/Support/CheckedArithmetic.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::ConstantRange;

/// A longer sum counts as one term, since each of its partial sums keeps a
/// form.
static constexpr size_t kMaxTerms = 32;

LogicalResult LinearForm::add(const LinearForm &other, int64_t factor) {
  auto accumulate = [&](int64_t &sum, int64_t number) {
    std::optional<int64_t> result = llvm::checkedMulAdd(number, factor, sum);
    sum = result.value_or(0);
    return result.has_value();
  };
  for (auto [term, coefficient] : other.terms) {
    if (!accumulate(terms[term], coefficient))
      return failure();
    if (terms[term] == 0)
      terms.erase(term);
  }
  return success(accumulate(constant, other.constant));
}

ConstantRange IntegerAnalysis::getRange(const LinearForm &form) {
  constexpr unsigned kWide = 160;
  auto widen = [](int64_t number) {
    return ConstantRange(APInt(kWide, number, /*isSigned=*/true));
  };
  ConstantRange sum = widen(form.constant);
  if (llvm::any_of(form.terms.keys(),
                   [](Value term) { return getWidth(term) > 64; }))
    return ConstantRange::getFull(kWide);
  for (auto [term, coefficient] : form.terms)
    sum = sum.add(
        getRange(term).sextOrTrunc(kWide).smul_fast(widen(coefficient)));
  return sum;
}

/// Whether the sum that `source` stands for fits the operand's type, so that it
/// is also the value of the wider result.
bool IntegerAnalysis::isExactExtension(Operation *op,
                                       const LinearForm &source) {
  bool isSigned = isa<arith::IndexCastOp, arith::ExtSIOp>(op);
  // Unsigned and narrower integers are meant to wrap round.
  if (trust == Trust::NoOverflow && isSigned &&
      getWidth(op->getOperand(0)) >= 32)
    return true;
  ConstantRange sum = getRange(source);
  return (isSigned ? sum.getMinSignedBits() : sum.getActiveBits()) <=
         getWidth(op->getOperand(0));
}

std::optional<LinearForm> IntegerAnalysis::decompose(Operation *op) {
  LinearForm form;
  auto include = [&](int operand, int64_t factor) {
    return succeeded(form.add(getLinearForm(op->getOperand(operand)), factor));
  };
  auto constant = [&](int operand) {
    return getConstantIntValue(op->getOperand(operand));
  };

  bool isLinear = false;
  if (isa<arith::AddIOp, arith::SubIOp>(op)) {
    isLinear = include(0, 1) && include(1, isa<arith::AddIOp>(op) ? 1 : -1);
  } else if (isa<arith::MulIOp>(op)) {
    int side = constant(1) ? 1 : 0;
    std::optional<int64_t> factor = constant(side);
    isLinear = factor && include(1 - side, *factor);
  } else if (isa<arith::ShLIOp>(op)) {
    int64_t shift = constant(1).value_or(-1);
    isLinear = shift >= 0 && shift < 63 && include(0, int64_t{1} << shift);
  } else if (isa<arith::XOrIOp>(op)) {
    form.constant = -1;
    isLinear = constant(1) == -1 && include(0, -1);
  } else if (isIntegerCast(op)) {
    unsigned from = getWidth(op->getOperand(0));
    isLinear =
        from > 1 && from <= 64 && include(0, 1) &&
        (getWidth(op->getResult(0)) <= from || isExactExtension(op, form));
  }
  return isLinear && form.terms.size() <= kMaxTerms ? std::optional(form)
                                                    : std::nullopt;
}

LinearForm IntegerAnalysis::getLinearForm(Value value) {
  unsigned width = getWidth(value);
  if (std::optional<int64_t> number =
          width <= 64 ? getConstantIntValue(value) : std::nullopt)
    return {{}, *number};
  if (auto found = forms.find(value); found != forms.end())
    return found->second;
  std::optional<LinearForm> form;
  if (Operation *op = value.getDefiningOp();
      op && depth < kMaxDepth && width > 1 && width <= 64) {
    llvm::SaveAndRestore deeper(depth, depth + 1);
    form = decompose(op);
  }
  if (!form)
    form.emplace().terms[value] = 1;
  return forms[value] = *form;
}
