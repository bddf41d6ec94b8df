//===- ExpandMath.cpp - Math functions without a library ------------------===//

#include "Tile/Analysis/Functions.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

namespace mlir::tile {
#define GEN_PASS_DEF_EXPANDMATHPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

// Each polynomial is the Chebyshev fit of the stated function on the stated
// interval, lowest power first.

/// (2^x - 1) / x on [-1/2, 1/2].
static constexpr std::array kExp2 = {6.931472e-01F,  2.402265e-01F,
                                     5.550357e-02F,  9.618057e-03F,
                                     1.3390867e-03F, 1.5461448e-04F};
/// (e^x - 1) / x on [-ln 2 / 2, ln 2 / 2].
static constexpr std::array kExp = {1.e+00F,        5.e-01F,
                                    1.6666505e-01F, 4.166635e-02F,
                                    8.369151e-03F,  1.3941111e-03F};
/// (ln(1 + x) - x) / x^2, and log2(1 + x) / x, on [sqrt(1/2) - 1, sqrt(2) - 1].
static constexpr std::array kLog = {
    -4.9999997e-01F, 3.3333322e-01F, -2.5000772e-01F,
    2.0001969e-01F,  -1.66276e-01F,  1.4189e-01F,
    -1.3101634e-01F, 1.2821749e-01F, -7.866668e-02F};
static constexpr std::array kLog2 = {
    1.442695e+00F,  -7.2134733e-01F, 4.808982e-01F,  -3.6069664e-01F,
    2.8856888e-01F, -2.3961905e-01F, 2.0457529e-01F, -1.9102497e-01F,
    1.863121e-01F,  -1.102016e-01F};
/// (tanh(x) / x - 1) / x^2 in x^2, on [0, kTanhSplit].
static constexpr float kTanhSplit = 0.625F;
static constexpr std::array kTanh = {-3.3333328e-01F, 1.3332783e-01F,
                                     -5.38525e-02F, 2.100364e-02F,
                                     -6.104945e-03F};
/// erf(x) / x - 1 in x^2, on [0, 1]; and ln(erfc(x)) / x on [1, kErfEnd], past
/// which erf rounds to 1.
static constexpr float kErfEnd = 4;
static constexpr std::array kErf = {
    1.2837917e-01F, -3.7612626e-01F, 1.1283597e-01F, -2.6854329e-02F,
    5.189312e-03F,  -8.018855e-04F,  7.882497e-05F};
static constexpr std::array kErfc = {
    -1.1287782e+00F, -6.3467515e-01F, -1.0692556e-01F,
    2.4242742e-02F,  -3.7855366e-03F, 3.144047e-04F,
    5.2085056e-06F,  -3.6591368e-06F, 2.3760866e-07F};

static constexpr float kLn2 = std::numbers::ln2_v<float>;
/// What kLn2 lacks of ln 2.
static constexpr auto kLn2Rest = static_cast<float>(std::numbers::ln2 - kLn2);
static constexpr float kLog2e = std::numbers::log2e_v<float>;
static constexpr float kInfinity = std::numeric_limits<float>::infinity();
static constexpr int64_t kFractionBits = 23;
/// A sum with this is rounded to a whole number, which its low bits then hold.
static constexpr float kRounder = 0x1.8p23F;

namespace {
/// Emits functions of an f32, from ops that round alike on every device.
class MathBuilder : public tile::Builder {
public:
  using Builder::Builder;

  Value exp2(Value x) {
    x = clamp(x, -151, 129);
    Value rounded = sum(x, real(kRounder));
    Value rest = difference(x, difference(rounded, real(kRounder)));
    return scale(fma(rest, polynomial(kExp2, rest), real(1)), rounded);
  }

  Value exp(Value x) {
    x = clamp(x, -105, 89);
    Value rounded = fma(x, real(kLog2e), real(kRounder));
    Value power = difference(rounded, real(kRounder));
    Value rest = fma(power, real(-kLn2Rest), fma(power, real(-kLn2), x));
    return scale(fma(rest, polynomial(kExp, rest), real(1)), rounded);
  }

  Value log2(Value x) {
    auto [power, rest] = split(x);
    return finishLogarithm(x, fma(rest, polynomial(kLog2, rest), power));
  }

  Value log(Value x) {
    auto [power, rest] = split(x);
    Value square = product(rest, rest);
    Value near = fma(square, polynomial(kLog, rest), rest);
    return finishLogarithm(
        x, fma(power, real(kLn2), fma(power, real(kLn2Rest), near)));
  }

  Value rsqrt(Value x) { return quotient(1, math::SqrtOp::create(*this, x)); }

  Value tanh(Value x) {
    Value size = math::AbsFOp::create(*this, x);
    Value square = product(x, x);
    Value near = fma(size, product(square, polynomial(kTanh, square)), size);
    Value share = quotient(2, sum(exp(sum(size, size)), real(1)));
    return joinOdd(x, isBelow(size, kTanhSplit), near,
                   difference(real(1), share));
  }

  Value erf(Value x) {
    Value size = clamp(math::AbsFOp::create(*this, x), 0, kErfEnd);
    Value near = fma(size, polynomial(kErf, product(x, x)), size);
    Value tail = exp(product(size, polynomial(kErfc, size)));
    return joinOdd(x, isBelow(size, 1), near, difference(real(1), tail));
  }

  Value real(float number) { return constant(getF32FloatAttr(number)); }
  Value product(Value lhs, Value rhs) {
    return arith::MulFOp::create(*this, lhs, rhs);
  }

private:
  Value sum(Value lhs, Value rhs) {
    return arith::AddFOp::create(*this, lhs, rhs);
  }
  Value difference(Value lhs, Value rhs) {
    return arith::SubFOp::create(*this, lhs, rhs);
  }
  Value quotient(float lhs, Value rhs) {
    return arith::DivFOp::create(*this, real(lhs), rhs);
  }
  Value fma(Value lhs, Value rhs, Value addend) {
    return math::FmaOp::create(*this, lhs, rhs, addend);
  }
  Value test(arith::CmpFPredicate predicate, Value x, float number) {
    return arith::CmpFOp::create(*this, predicate, x, real(number));
  }
  Value isBelow(Value x, float number) {
    return test(arith::CmpFPredicate::OLT, x, number);
  }
  Value getBits(Value x) {
    return arith::BitcastOp::create(*this, getI32Type(), x);
  }
  Value fromBits(Value bits) {
    return arith::BitcastOp::create(*this, getF32Type(), bits);
  }

  /// A NaN stays one.
  Value clamp(Value x, float low, float high) {
    return arith::MinimumFOp::create(
        *this, arith::MaximumFOp::create(*this, x, real(low)), real(high));
  }

  Value polynomial(ArrayRef<float> coefficients, Value x) {
    Value result = real(coefficients.back());
    for (float coefficient : llvm::reverse(coefficients.drop_back()))
      result = fma(result, x, real(coefficient));
    return result;
  }

  /// `x` times 2 to the power that `rounded` holds. It goes in two steps, so
  /// that the result can be subnormal or infinite while neither factor is.
  Value scale(Value x, Value rounded) {
    constexpr int64_t kBias = 127;
    Value power =
        sub(getBits(rounded), int64_t{std::bit_cast<int32_t>(kRounder)});
    Value half = apply<arith::ShRSIOp>(power, 1);
    for (Value part : {half, sub(power, half)})
      x = product(
          x, fromBits(apply<arith::ShLIOp>(add(part, kBias), kFractionBits)));
    return x;
  }

  /// A positive `x` as 2^power * (1 + rest), with 1 + rest within a factor of
  /// sqrt(2) of 1.
  std::pair<Value, Value> split(Value x) {
    Value isSubnormal = isBelow(x, std::numeric_limits<float>::min());
    Value bits =
        getBits(select(isSubnormal, product(x, real(1 << kFractionBits)), x));
    int64_t least = std::bit_cast<int32_t>(std::numbers::sqrt2_v<float> / 2);
    Value power = apply<arith::ShRSIOp>(sub(bits, least), kFractionBits);
    Value rest = difference(
        fromBits(sub(bits, apply<arith::ShLIOp>(power, kFractionBits))),
        real(1));
    power = select(isSubnormal, sub(power, kFractionBits), power);
    return {convertElements(power, getF32Type()), rest};
  }

  Value finishLogarithm(Value x, Value result) {
    result = select(isBelow(x, kInfinity), result, x);
    result =
        select(test(arith::CmpFPredicate::OEQ, x, 0), real(-kInfinity), result);
    return select(isBelow(x, 0), real(std::numeric_limits<float>::quiet_NaN()),
                  result);
  }

  Value joinOdd(Value x, Value isNear, Value near, Value far) {
    return math::CopySignOp::create(*this, select(isNear, near, far), x);
  }
};
} // namespace

static Value emitAccurate(MathBuilder &b, Operation *op, Value x) {
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](math::ExpOp) { return b.exp(x); })
      .Case([&](math::Exp2Op) { return b.exp2(x); })
      .Case([&](math::LogOp) { return b.log(x); })
      .Case([&](math::Log2Op) { return b.log2(x); })
      .Case([&](math::RsqrtOp) { return b.rsqrt(x); })
      .Case([&](math::TanhOp) { return b.tanh(x); })
      .Default([&](Operation *) { return b.erf(x); });
}

static Value emitApproximate(MathBuilder &b, Operation *op, Value x) {
  auto use = [&](Approximation function, Value operand) -> Value {
    return ApproximateOp::create(b, b.getF32Type(), function, operand);
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](math::ExpOp) {
        return use(Approximation::Exp2, b.product(x, b.real(kLog2e)));
      })
      .Case([&](math::Exp2Op) { return use(Approximation::Exp2, x); })
      .Case([&](math::LogOp) {
        return b.product(use(Approximation::Log2, x), b.real(kLn2));
      })
      .Case([&](math::Log2Op) { return use(Approximation::Log2, x); })
      .Case([&](math::RsqrtOp) { return use(Approximation::Rsqrt, x); })
      .Case([&](math::TanhOp) { return use(Approximation::Tanh, x); })
      .Default([&](Operation *) { return emitAccurate(b, op, x); });
}

namespace {
struct ExpandMathPass : tile::impl::ExpandMathPassBase<ExpandMathPass> {
  using Base::Base;

  void runOnOperation() override {
    for (Operation *op : collect<Operation *>(getOperation())) {
      if (!isExpandedFunction(op) || !op->getParentOfType<LaunchOp>())
        continue;
      MathBuilder b(op->getLoc(), op);
      Value x = b.convertElements(op->getOperand(0), b.getF32Type());
      Value result = approximate && allowsApproximation(op)
                         ? emitApproximate(b, op, x)
                         : emitAccurate(b, op, x);
      op->getResult(0).replaceAllUsesWith(
          b.convertElements(result, op->getResultTypes().front()));
      op->erase();
    }
  }
};
} // namespace
