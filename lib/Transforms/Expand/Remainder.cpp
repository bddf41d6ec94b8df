//===- Remainder.cpp - The exact remainder of two floats ------------------===//
//
// LLVM gives a GPU `x - trunc(x / y) * y`, which is wrong once the quotient has
// more bits than the type. This is long division instead, with digits so short
// that each step is exact.
//
//===----------------------------------------------------------------------===//

#include "MathBuilder.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

/// Replaces `values` by what `step` makes of them, for as long as `test` holds.
static ValueRange emitWhile(MathBuilder &b, ValueRange values,
                            function_ref<Value(ValueRange)> test,
                            function_ref<SmallVector<Value>(ValueRange)> step) {
  return scf::WhileOp::create(
             b, values.getTypes(), values,
             [&](OpBuilder &, Location, ValueRange now) {
               scf::ConditionOp::create(b, test(now), now);
             },
             [&](OpBuilder &, Location, ValueRange now) {
               scf::YieldOp::create(b, step(now));
             })
      .getResults();
}

Value MathBuilder::remainder(Value x, Value y) {
  auto type = cast<FloatType>(x.getType());
  double base = std::exp2(type.getFPMantissaWidth() - 2);
  Value dividend = magnitude(x);
  Value divisor = magnitude(y);
  Value isDefined =
      bitAnd(isBelow(dividend, INFINITY), isBelow(real(y, 0), divisor));
  // An infinite divisor leaves the dividend, and so does any divisor above the
  // dividend.
  Value divides = bitAnd(isDefined, isAtMost(divisor, dividend));
  Value least = select(divides, divisor, real(y, 1));
  Value rest = select(divides, dividend, real(x, 0));

  Value weight = emitWhile(
      *this, least,
      [&](ValueRange now) { return isAtMost(product(now[0], base), rest); },
      [&](ValueRange now) -> SmallVector<Value> {
        return {product(now[0], base)};
      })[0];
  rest = emitWhile(
      *this, {rest, weight},
      [&](ValueRange now) { return isAtMost(least, now[0]); },
      [&](ValueRange now) -> SmallVector<Value> {
        // The quotient rounds, so the digit may be one too large.
        Value digit = math::FloorOp::create(*this, quotient(now[0], now[1]));
        Value left = fma(arith::NegFOp::create(*this, digit), now[1], now[0]);
        return {select(isBelow(left, 0.0), sum(left, now[1]), left),
                product(now[1], 1 / base)};
      })[0];
  return select(isDefined,
                math::CopySignOp::create(*this, select(divides, rest, x), x),
                real(x, NAN));
}
