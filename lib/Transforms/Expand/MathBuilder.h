//===- MathBuilder.h - Math functions from portable ops ---------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_EXPAND_MATHBUILDER_H
#define TILE_LIB_TRANSFORMS_EXPAND_MATHBUILDER_H

#include "Tile/Dialect/Builder.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::tile {

/// Emits functions of f32, from ops that give the same bits on every device.
class MathBuilder : public Builder {
public:
  using Builder::Builder;

  // NarrowFunctions.cpp computes these in f32.
  Value exp(Value x);
  Value exp2(Value x);
  Value log(Value x);
  Value log2(Value x);
  Value rsqrt(Value x);
  Value tanh(Value x);
  Value erf(Value x);
  /// These are less accurate than their namesakes in f64.
  Value narrowExpm1(Value x);
  Value narrowLog1p(Value x);

  // NativeFunctions.cpp computes these with the chip's own instructions, so
  // their last bit may differ between devices.
  Value nativeExp(Value x);
  Value nativeExp2(Value x);
  Value nativeRsqrt(Value x);

  // WideFunctions.cpp computes these in f64.
  Value expm1(Value x);
  Value log1p(Value x);
  Value log10(Value x);
  Value sin(Value x);
  Value cos(Value x);
  Value tan(Value x);
  Value asin(Value x);
  Value acos(Value x);
  Value atan2(Value y, Value x);
  Value sinh(Value x);
  Value cosh(Value x);
  Value asinh(Value x);
  Value acosh(Value x);
  Value atanh(Value x);
  Value pow(Value x, Value y);
  /// `pow`, given |x| to the power of `y`.
  Value finishPower(Value x, Value y, Value size);

  /// C's fmod, of f32 or f64.
  Value remainder(Value x, Value y);

  static constexpr int64_t kFractionBits = 23;
  /// A sum with this is rounded to a whole number, which its low bits then
  /// hold.
  static constexpr float kRounder = 0x1.8p23F;

  /// A constant of the type of `like`.
  Value real(Value like, double number) {
    return constant(getFloatAttr(like.getType(), number));
  }
  /// A number takes the other operand's type.
  using Real = std::variant<Value, double>;
  Value sum(Value lhs, Real rhs) { return binary<arith::AddFOp>(lhs, rhs); }
  Value difference(Value lhs, Real rhs) {
    return binary<arith::SubFOp>(lhs, rhs);
  }
  Value product(Value lhs, Real rhs) { return binary<arith::MulFOp>(lhs, rhs); }
  Value quotient(Value lhs, Real rhs) {
    return binary<arith::DivFOp>(lhs, rhs);
  }
  Value fma(Value lhs, Real rhs, Real addend) {
    return math::FmaOp::create(*this, lhs, get(lhs, rhs), get(lhs, addend));
  }
  Value approximate(Approximation function, Value x) {
    return ApproximateOp::create(*this, x.getType(), function, x);
  }
  Value magnitude(Value x) { return math::AbsFOp::create(*this, x); }
  /// Propagates NaN.
  Value clamp(Value x, double low, double high) {
    return binary<arith::MinimumFOp>(binary<arith::MaximumFOp>(x, low), high);
  }
  Value isBelow(Value lhs, Real rhs) {
    return arith::CmpFOp::create(*this, arith::CmpFPredicate::OLT, lhs,
                                 get(lhs, rhs));
  }
  Value isAtMost(Value lhs, Value rhs) {
    return arith::CmpFOp::create(*this, arith::CmpFPredicate::OLE, lhs, rhs);
  }
  Value isEqual(Value lhs, Real rhs) {
    return arith::CmpFOp::create(*this, arith::CmpFPredicate::OEQ, lhs,
                                 get(lhs, rhs));
  }
  /// The coefficients start with the lowest power's.
  Value polynomial(ArrayRef<double> coefficients, Value x) {
    Value result = real(x, coefficients.back());
    for (double coefficient : llvm::reverse(coefficients.drop_back()))
      result = fma(result, x, coefficient);
    return result;
  }
  /// A logarithm of `x`, given its value for a positive and finite one.
  Value finishLogarithm(Value x, Value result) {
    result = select(isBelow(x, INFINITY), result, x);
    result = select(isEqual(x, 0.0), real(x, -INFINITY), result);
    return select(isBelow(x, 0.0), real(x, NAN), result);
  }

private:
  Value get(Value like, Real operand) {
    const auto *number = std::get_if<double>(&operand);
    return number ? real(like, *number) : std::get<Value>(operand);
  }
  template <typename Op>
  Value binary(Value lhs, Real rhs) {
    return Op::create(*this, lhs, get(lhs, rhs));
  }
};

/// Replaces `op` by its rounds.
void expandPhilox(PhiloxOp op);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_EXPAND_MATHBUILDER_H
