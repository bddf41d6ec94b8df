//===- WideFunctions.cpp - Math functions that are computed in f64 --------===//

#include "MathBuilder.h"

#include <numbers>

using namespace mlir;
using namespace mlir::tile;

static constexpr int64_t kFractionBits = 52;
/// Below this, log1p, expm1 and the hyperbolic functions that are odd round to
/// their argument.
static constexpr double kTiny = 0x1p-25;

static Value widen(MathBuilder &b, Value x) {
  return arith::ExtFOp::create(b, b.getF64Type(), x);
}

static Value narrow(MathBuilder &b, Value x) {
  return arith::TruncFOp::create(b, b.getF32Type(), x);
}

/// Every `step`-th coefficient of the exponential's series, from the power
/// `first` up to `last`. With a step of 2 their signs alternate.
static SmallVector<double> getSeries(int first, int last, int step) {
  SmallVector<double> coefficients;
  double term = 1;
  for (int power = 0; power <= last; term /= ++power)
    if (power >= first && (power - first) % step == 0)
      coefficients.push_back(step == 2 && coefficients.size() % 2 ? -term
                                                                  : term);
  return coefficients;
}

/// 2^x, for results that f32 can hold or nearly so.
static Value emitExp2(MathBuilder &b, Value x) {
  // A sum with this is rounded to a whole number, which its low bits then hold.
  constexpr double kRounder = 0x1.8p52;
  constexpr int64_t kBias = 1023;
  x = b.clamp(x, -200, 200);
  Value rounded = b.sum(x, kRounder);
  Value rest = b.difference(x, b.difference(rounded, kRounder));
  Value power = b.apply<arith::ShLIOp>(
      b.add(b.bitcast(rounded, b.getI64Type()), kBias), kFractionBits);
  Value near =
      b.polynomial(getSeries(0, 10, 1), b.product(rest, std::numbers::ln2));
  return b.product(near, b.bitcast(power, x.getType()));
}

/// The logarithm of an f64 that is not subnormal. With x = 2^power * m, and m
/// within a factor of sqrt(2) of 1, ln m is 2 atanh((m - 1) / (m + 1)).
static Value emitLog2(MathBuilder &b, Value x) {
  Value bits = b.bitcast(x, b.getI64Type());
  auto least = std::bit_cast<int64_t>(std::numbers::sqrt2 / 2);
  Value power = b.apply<arith::ShRSIOp>(b.sub(bits, least), kFractionBits);
  Value m = b.bitcast(b.sub(bits, b.apply<arith::ShLIOp>(power, kFractionBits)),
                      x.getType());
  Value above = b.difference(m, 1.0);
  Value ratio = b.quotient(above, b.sum(m, 1.0));
  SmallVector<double> series;
  for (int odd = 1; odd <= 17; odd += 2)
    series.push_back(2 * std::numbers::log2e / odd);
  Value factor = b.polynomial(series, b.product(ratio, ratio));
  Value whole = arith::SIToFPOp::create(b, x.getType(), power);
  return b.finishLogarithm(x, b.fma(ratio, factor, whole));
}

static Value emitExp(MathBuilder &b, Value x) {
  return emitExp2(b, b.product(x, std::numbers::log2e));
}

static Value emitLog(MathBuilder &b, Value x) {
  return b.product(emitLog2(b, x), std::numbers::ln2);
}

/// Rounds the `result` of a function that has the sign of `x`, and a slope of 1
/// at 0.
static Value finishNearIdentity(MathBuilder &b, Value x, Value result) {
  Value rounded = math::CopySignOp::create(b, narrow(b, result), x);
  return b.select(b.isBelow(b.magnitude(x), kTiny), x, rounded);
}

Value MathBuilder::expm1(Value x) {
  return finishNearIdentity(*this, x,
                            difference(emitExp(*this, widen(*this, x)), 1.0));
}

Value MathBuilder::log1p(Value x) {
  return finishNearIdentity(*this, x,
                            emitLog(*this, sum(widen(*this, x), 1.0)));
}

Value MathBuilder::sinh(Value x) {
  Value power = emitExp(*this, widen(*this, magnitude(x)));
  Value twice = difference(power, quotient(real(power, 1), power));
  return finishNearIdentity(*this, x, product(twice, 0.5));
}

Value MathBuilder::cosh(Value x) {
  Value power = emitExp(*this, widen(*this, magnitude(x)));
  return narrow(*this,
                product(sum(power, quotient(real(power, 1), power)), 0.5));
}

Value MathBuilder::asinh(Value x) {
  Value size = widen(*this, magnitude(x));
  Value root = math::SqrtOp::create(*this, fma(size, size, 1.0));
  return finishNearIdentity(*this, x, emitLog(*this, sum(size, root)));
}

Value MathBuilder::acosh(Value x) {
  Value wide = widen(*this, x);
  Value root = math::SqrtOp::create(*this, fma(wide, wide, -1.0));
  Value result = narrow(*this, emitLog(*this, sum(wide, root)));
  return select(isBelow(x, 1.0), real(x, NAN), result);
}

Value MathBuilder::atanh(Value x) {
  Value size = widen(*this, magnitude(x));
  Value ratio = quotient(sum(size, 1.0), difference(real(size, 1), size));
  return finishNearIdentity(*this, x, product(emitLog(*this, ratio), 0.5));
}

/// C's atan2, of f64s, rounded to f32.
static Value emitAngle(MathBuilder &b, Value y, Value x) {
  using namespace std::numbers;
  Value height = b.magnitude(y);
  Value width = b.magnitude(x);
  Value isSteep = b.isBelow(width, height);
  Value slope = b.quotient(b.select(isSteep, width, height),
                           b.select(isSteep, height, width));
  // Two zeros, or two infinities, have no quotient.
  slope =
      b.select(b.isEqual(height, width),
               b.select(b.isEqual(height, 0.0), height, b.real(x, 1)), slope);

  // Above tan(pi/8), the series is taken round the diagonal.
  Value isLow = b.isBelow(slope, sqrt2 - 1);
  Value below = b.difference(slope, 1.0);
  slope = b.select(isLow, slope, b.quotient(below, b.sum(slope, 1.0)));
  SmallVector<double> series;
  for (int odd = 1; odd <= 21; odd += 2)
    series.push_back((odd % 4 == 1 ? 1.0 : -1.0) / odd);
  Value start = b.select(isLow, b.real(x, 0), b.real(x, pi / 4));
  Value angle =
      b.fma(slope, b.polynomial(series, b.product(slope, slope)), start);

  angle = b.select(isSteep, b.difference(b.real(x, pi / 2), angle), angle);
  Value isLeft = b.isBelow(math::CopySignOp::create(b, b.real(x, 1), x), 0.0);
  angle = b.select(isLeft, b.difference(b.real(x, pi), angle), angle);
  return narrow(b, math::CopySignOp::create(b, angle, y));
}

/// The other side of a right triangle whose hypotenuse is 1.
static Value emitOtherSide(MathBuilder &b, Value side) {
  return math::SqrtOp::create(b,
                              b.fma(arith::NegFOp::create(b, side), side, 1.0));
}

Value MathBuilder::asin(Value x) {
  Value wide = widen(*this, x);
  return emitAngle(*this, wide, emitOtherSide(*this, wide));
}

Value MathBuilder::acos(Value x) {
  Value wide = widen(*this, x);
  return emitAngle(*this, emitOtherSide(*this, wide), wide);
}

Value MathBuilder::atan2(Value y, Value x) {
  Value height = widen(*this, y);
  return emitAngle(*this, height, widen(*this, x));
}

Value MathBuilder::log10(Value x) {
  return narrow(*this, product(emitLog2(*this, widen(*this, x)),
                               std::numbers::ln2 / std::numbers::ln10));
}

Value MathBuilder::pow(Value x, Value y) {
  Value power = emitLog2(*this, widen(*this, magnitude(x)));
  Value size = emitExp2(*this, product(power, widen(*this, y)));
  return finishPower(x, y, narrow(*this, size));
}

Value MathBuilder::finishPower(Value x, Value y, Value size) {
  auto isWhole = [&](Value number) {
    return isEqual(math::TruncOp::create(*this, number), number);
  };
  auto either = [&](Value lhs, Value rhs) {
    return apply<arith::OrIOp>(lhs, rhs);
  };
  Value isYWhole = isWhole(y);
  Value isYOdd = bitXor(isYWhole, isWhole(product(y, 0.5)));
  // Half of the least subnormal rounds to a whole number.
  isYOdd = bitAnd(isYOdd, isYWhole);
  Value isUnit = bitAnd(isEqual(magnitude(x), 1.0), isYWhole);
  size = select(isUnit, real(x, 1), size);
  Value result = select(isYOdd, math::CopySignOp::create(*this, size, x), size);

  Value isNegative = bitAnd(isBelow(x, 0.0), isBelow(magnitude(x), INFINITY));
  result = select(isNegative, select(isYWhole, result, real(x, NAN)), result);
  Value isYZero = isEqual(y, 0.0);
  return select(either(isYZero, isEqual(x, 1.0)), real(x, 1), result);
}

namespace {
/// |x| as a number of quarter turns and a rest of at most an eighth of a turn.
struct Angle {
  /// Multiplies the fraction of `x` by those 96 bits of 2/pi that decide the
  /// product modulo 4, which leaves 62 bits after the point.
  Angle(MathBuilder &b, Value x) : b(b) {
    Value size = b.magnitude(x);
    Value bits = arith::ExtUIOp::create(b, b.getI64Type(),
                                        b.bitcast(size, b.getI32Type()));
    Value fraction = b.apply<arith::OrIOp>(b.bitAnd(bits, 0x7FFFFF), 0x800000);
    Value shift = b.sub(b.i64(280), shiftRight(bits, b.i64(23)));
    std::array<Value, 3> parts;
    for (auto [index, part] : llvm::enumerate(parts))
      part = b.mul(fraction, getTwoOverPi(b.add(shift, int64_t(32 * index))));
    Value turns = b.add(b.add(shiftRight(parts[0], b.i64(32)), parts[1]),
                        b.apply<arith::ShLIOp>(parts[2], 32));

    quarters = shiftRight(b.add(turns, int64_t{1} << 61), b.i64(62));
    Value left = b.sub(turns, b.apply<arith::ShLIOp>(quarters, 62));
    Value rest = b.product(arith::SIToFPOp::create(b, b.getF64Type(), left),
                           std::numbers::pi * 0x1p-63);
    Value isSmall = b.isBelow(size, 0.5);
    quarters = b.select(isSmall, b.i64(0), quarters);
    rest = b.select(isSmall, widen(b, size), rest);
    rest = b.select(b.isBelow(size, INFINITY), rest, b.real(rest, NAN));

    Value square = b.product(rest, rest);
    sine = b.product(rest, b.polynomial(getSeries(1, 13, 2), square));
    cosine = b.polynomial(getSeries(0, 12, 2), square);
  }

  /// The sine of the angle, after `more` further quarter turns.
  Value getSine(int64_t more) const {
    Value turned = b.add(quarters, more);
    Value size = b.select(b.equal(b.bitAnd(turned, 1), 0), sine, cosine);
    Value isPositive = b.equal(b.bitAnd(turned, 2), 0);
    return b.select(isPositive, size, arith::NegFOp::create(b, size));
  }

  /// An odd function of `x`, given its value for |x|.
  Value finishOdd(Value x, Value result) const {
    Value sign = math::CopySignOp::create(b, b.real(x, 1), x);
    return b.product(narrow(b, result), sign);
  }

private:
  Value shiftRight(Value value, Value count) const {
    return b.apply<arith::ShRUIOp>(value, count);
  }

  /// The 32 bits of 2^224 * 2/pi from bit `first` up.
  Value getTwoOverPi(Value first) const {
    static constexpr std::array<uint64_t, 8> kWords = {
        0xFE5163AB, 0x3C439041, 0xDB629599, 0xF534DDC0,
        0xFC2757D1, 0x4E441529, 0xA2F9836E, 0};
    Value word = b.div(first, 32);
    Value pair = b.i64(0);
    for (int64_t index = 0; index + 1 < std::ssize(kWords); ++index) {
      Value isThis = b.equal(word, index);
      pair = b.select(isThis,
                      b.i64(int64_t(kWords[index + 1] << 32 | kWords[index])),
                      pair);
    }
    return b.bitAnd(shiftRight(pair, b.rem(first, 32)), int64_t{0xFFFFFFFF});
  }

  MathBuilder &b;
  Value quarters;
  /// The sine and cosine of the reduced angle, in f64.
  Value sine;
  Value cosine;
};
} // namespace

Value MathBuilder::sin(Value x) {
  Angle angle(*this, x);
  return angle.finishOdd(x, angle.getSine(0));
}

Value MathBuilder::cos(Value x) {
  return narrow(*this, Angle(*this, x).getSine(1));
}

Value MathBuilder::tan(Value x) {
  Angle angle(*this, x);
  Value sine = angle.getSine(0);
  return angle.finishOdd(x, quotient(sine, angle.getSine(1)));
}
