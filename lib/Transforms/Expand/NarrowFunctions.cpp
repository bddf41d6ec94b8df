//===- NarrowFunctions.cpp - Math functions that f32 suffices for ---------===//

#include "MathBuilder.h"

#include <numbers>

using namespace mlir;
using namespace mlir::tile;

// Each polynomial is the Chebyshev fit of the stated function on the stated
// interval, lowest power first.

/// (2^x - 1) / x on [-1/2, 1/2].
static constexpr std::array kExp2 = {6.931472e-01,  2.402265e-01,
                                     5.550357e-02,  9.618057e-03,
                                     1.3390867e-03, 1.5461448e-04};
/// (e^x - 1) / x on [-ln 2 / 2, ln 2 / 2].
static constexpr std::array kExp = {1.0,          0.5,          1.6666505e-01,
                                    4.166635e-02, 8.369151e-03, 1.3941111e-03};
/// (ln(1 + x) - x) / x^2, and log2(1 + x) / x, on [sqrt(1/2) - 1, sqrt(2) - 1].
static constexpr std::array kLog = {
    -4.9999997e-01, 3.3333322e-01,  -2.5000772e-01, 2.0001969e-01, -1.66276e-01,
    1.4189e-01,     -1.3101634e-01, 1.2821749e-01,  -7.866668e-02};
static constexpr std::array kLog2 = {
    1.442695e+00,  -7.2134733e-01, 4.808982e-01,  -3.6069664e-01,
    2.8856888e-01, -2.3961905e-01, 2.0457529e-01, -1.9102497e-01,
    1.863121e-01,  -1.102016e-01};
/// (tanh(x) / x - 1) / x^2 in x^2, on [0, kTanhSplit].
static constexpr double kTanhSplit = 0.625;
static constexpr std::array kTanh = {-3.3333328e-01, 1.3332783e-01,
                                     -5.38525e-02, 2.100364e-02, -6.104945e-03};
/// erf(x) / x - 1 in x^2, on [0, 1]; and ln(erfc(x)) / x on [1, kErfEnd], past
/// which erf rounds to 1.
static constexpr double kErfEnd = 4;
static constexpr std::array kErf = {
    1.2837917e-01, -3.7612626e-01, 1.1283597e-01, -2.6854329e-02,
    5.189312e-03,  -8.018855e-04,  7.882497e-05};
static constexpr std::array kErfc = {
    -1.1287782e+00, -6.3467515e-01, -1.0692556e-01,
    2.4242742e-02,  -3.7855366e-03, 3.144047e-04,
    5.2085056e-06,  -3.6591368e-06, 2.3760866e-07};

static constexpr float kLn2 = std::numbers::ln2_v<float>;
/// What kLn2 lacks of ln 2.
static constexpr auto kLn2Rest = static_cast<float>(std::numbers::ln2 - kLn2);
static constexpr int64_t kFractionBits = MathBuilder::kFractionBits;

/// `x` times 2 to the power that `rounded` holds. It goes in two steps, so that
/// the result can be subnormal or infinite while neither factor is.
static Value scale(MathBuilder &b, Value x, Value rounded) {
  constexpr int64_t kBias = 127;
  Value power = b.sub(b.bitcast(rounded, b.getI32Type()),
                      int64_t{std::bit_cast<int32_t>(MathBuilder::kRounder)});
  Value half = b.apply<arith::ShRSIOp>(power, 1);
  for (Value part : {half, b.sub(power, half)}) {
    Value bits = b.apply<arith::ShLIOp>(b.add(part, kBias), kFractionBits);
    x = b.product(x, b.bitcast(bits, x.getType()));
  }
  return x;
}

/// The power of 2 that is within a factor of sqrt(2) of a normal number.
static Value findPower(MathBuilder &b, Value bits) {
  int64_t least = std::bit_cast<int32_t>(std::numbers::sqrt2_v<float> / 2);
  return b.apply<arith::ShRSIOp>(b.sub(bits, least), kFractionBits);
}

/// A positive `x` as 2^power * (1 + rest), with 1 + rest within a factor of
/// sqrt(2) of 1.
static std::pair<Value, Value> split(MathBuilder &b, Value x) {
  Value isSubnormal = b.isBelow(x, std::numeric_limits<float>::min());
  Value bits =
      b.bitcast(b.select(isSubnormal, b.product(x, 0x1p23), x), b.getI32Type());
  Value power = findPower(b, bits);
  bits = b.sub(bits, b.apply<arith::ShLIOp>(power, kFractionBits));
  Value rest = b.difference(b.bitcast(bits, x.getType()), 1.0);
  power = b.select(isSubnormal, b.sub(power, kFractionBits), power);
  return {b.convertElements(power, x.getType()), rest};
}

Value MathBuilder::exp2(Value x) {
  x = clamp(x, -151, 129);
  Value rounded = sum(x, kRounder);
  Value rest = difference(x, difference(rounded, kRounder));
  return scale(*this, fma(rest, polynomial(kExp2, rest), 1.0), rounded);
}

Value MathBuilder::exp(Value x) {
  x = clamp(x, -105, 89);
  Value rounded = fma(x, std::numbers::log2e, kRounder);
  Value power = difference(rounded, kRounder);
  Value rest = fma(power, -kLn2Rest, fma(power, -kLn2, x));
  return scale(*this, fma(rest, polynomial(kExp, rest), 1.0), rounded);
}

Value MathBuilder::log2(Value x) {
  auto [power, rest] = split(*this, x);
  return finishLogarithm(x, fma(rest, polynomial(kLog2, rest), power));
}

/// The logarithm of 2^power * (1 + rest).
static Value joinLog(MathBuilder &b, Value power, Value rest) {
  Value near = b.fma(b.product(rest, rest), b.polynomial(kLog, rest), rest);
  return b.fma(power, kLn2, b.fma(power, kLn2Rest, near));
}

Value MathBuilder::log(Value x) {
  auto [power, rest] = split(*this, x);
  return finishLogarithm(x, joinLog(*this, power, rest));
}

Value MathBuilder::narrowLog1p(Value x) {
  // The sum is rounded, so only the power comes from it.
  Value whole = sum(x, 1.0);
  Value power = findPower(*this, bitcast(whole, getI32Type()));
  Value shift = shiftLeft(power, kFractionBits);
  auto unscale = [&](Value each) {
    return bitcast(sub(bitcast(each, getI32Type()), shift), x.getType());
  };
  // 2^-power may be subnormal, but four times that is not.
  Value rest = sum(unscale(x), fma(unscale(real(x, 4)), 0.25, -1.0));
  Value result = joinLog(*this, convertElements(power, x.getType()), rest);
  return finishLogarithm(whole, math::CopySignOp::create(*this, result, x));
}

Value MathBuilder::narrowExpm1(Value x) {
  x = clamp(x, -25, 89);
  Value rounded = fma(x, std::numbers::log2e, kRounder);
  Value power = difference(rounded, kRounder);
  Value rest = fma(power, -kLn2Rest, fma(power, -kLn2, x));
  Value near = fma(product(rest, rest),
                   polynomial(ArrayRef(kExp).drop_front(), rest), rest);
  // 2^power may be infinite where the result is not.
  Value half = scale(*this, real(x, 0.5), rounded);
  Value far = product(fma(half, near, difference(half, 0.5)), 2.0);
  return math::CopySignOp::create(*this, select(isEqual(power, 0.0), near, far),
                                  x);
}

Value MathBuilder::rsqrt(Value x) {
  Value root = math::SqrtOp::create(*this, x);
  return quotient(real(x, 1), root);
}

static Value joinOdd(MathBuilder &b, Value x, Value isNear, Value near,
                     Value tail) {
  Value far = b.difference(b.real(x, 1), tail);
  return math::CopySignOp::create(b, b.select(isNear, near, far), x);
}

Value MathBuilder::tanh(Value x) {
  Value size = magnitude(x);
  Value square = product(x, x);
  Value near = fma(size, product(square, polynomial(kTanh, square)), size);
  Value divisor = sum(exp(sum(size, size)), 1.0);
  Value tail = quotient(real(x, 2), divisor);
  return joinOdd(*this, x, isBelow(size, kTanhSplit), near, tail);
}

Value MathBuilder::erf(Value x) {
  Value size = clamp(magnitude(x), 0, kErfEnd);
  Value near = fma(size, polynomial(kErf, product(x, x)), size);
  Value tail = exp(product(size, polynomial(kErfc, size)));
  return joinOdd(*this, x, isBelow(size, 1.0), near, tail);
}
