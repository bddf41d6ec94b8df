//===- Signs.cpp - Negative indices, and what they mean -------------------===//

#include "Signs.h"

#include "mlir/Analysis/Presburger/Fraction.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::tile;
using presburger::Fraction;

namespace {
/// An upper bound that is linear in the sizes of tensors.
struct UpperBound {
  explicit UpperBound(IntegerAnalysis &integers) : integers(integers) {}

  /// Adds the greatest value of `factor * form`.
  void add(const LinearForm &form, const Fraction &factor) {
    constant += factor * form.constant;
    for (auto [term, coefficient] : form.terms)
      addTerm(term, factor * coefficient);
  }

  void add(OpFoldResult value, const Fraction &factor) {
    std::optional<int64_t> number = getConstantIntValue(value);
    add(number ? LinearForm{{}, *number}
               : integers.getLinearForm(cast<Value>(value)),
        factor);
  }

  void addTerm(Value term, const Fraction &factor) {
    std::optional<Counter> counter = Counter::of(term);
    auto quotient = term.getDefiningOp<arith::FloorDivSIOp>();
    int64_t divisor =
        quotient ? getConstantIntValue(quotient.getRhs()).value_or(0) : 0;
    bool isPositive = factor > Fraction(0);
    if (term.getDefiningOp<memref::DimOp>()) {
      sizes[term] += factor;
    } else if (counter && steps-- > 0) {
      add(isPositive ? counter->end : counter->first, factor);
      constant -= isPositive ? factor : Fraction(0);
    } else if (divisor > 0 && steps-- > 0) {
      Fraction outer = std::exchange(constant, Fraction(0));
      add(quotient.getLhs(), factor / divisor);
      constant = outer + factor * presburger::floor(constant / factor);
    } else {
      llvm::ConstantRange range = integers.getRange(term);
      constant +=
          factor * (isPositive ? range.getSignedMax() : range.getSignedMin())
                       .getSExtValue();
    }
  }

  IntegerAnalysis &integers;
  DenseMap<Value, Fraction> sizes;
  Fraction constant;
  /// Expressions share their parts, so following all could take exponential
  /// time.
  int steps = 64;
};
} // namespace

bool tile::isAlwaysNegative(IntegerAnalysis &integers,
                            const LinearForm &index) {
  llvm::ConstantRange range = integers.getRange(index);
  if (range.isAllNegative() || range.isAllNonNegative())
    return range.isAllNegative();
  if (range.isFullSet())
    return false;
  UpperBound most(integers);
  most.add(index, Fraction(1));
  return most.constant < Fraction(0) &&
         llvm::all_of(
             most.sizes.values(),
             [](const Fraction &factor) { return factor <= Fraction(0); });
}

bool tile::canRise(const LinearForm &index) {
  return index.constant > 0 ||
         llvm::any_of(index.terms.values(),
                      [](int64_t coefficient) { return coefficient > 0; });
}

bool tile::isPadding(IntegerAnalysis &integers, const LinearForm &index,
                     int64_t size) {
  llvm::ConstantRange range = integers.getRange(index);
  if (range.isAllNonNegative() || !canRise(index))
    return false;
  bool isTooLow = ShapedType::isStatic(size) && range.isAllNegative() &&
                  range.getSignedMin().slt(-size);
  return range.isSingleElement() || isTooLow ||
         !isAlwaysNegative(integers, index);
}
