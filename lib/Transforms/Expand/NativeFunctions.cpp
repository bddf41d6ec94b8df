//===- NativeFunctions.cpp - Functions from the chip's instructions -------===//
//
// The instructions are accurate, but flush subnormals, and know only the
// base 2. The arguments are reduced as in CUDA's library, so that on NVIDIA's
// chips the results have the bits of expf, exp2f and rsqrtf, and thus
// PyTorch's.
//
//===----------------------------------------------------------------------===//

#include "MathBuilder.h"

#include <numbers>

using namespace mlir;
using namespace mlir::tile;

/// The least power of two that is normal.
static constexpr double kLeastPower = -126;

Value MathBuilder::nativeExp(Value x) {
  constexpr float kLog2e = std::numbers::log2e_v<float>;
  constexpr double kSteps = -2 * kLeastPower;
  Value share = fma(x, kLog2e / kSteps, 0.5);
  share = binary<arith::MinNumFOp>(binary<arith::MaxNumFOp>(share, 0.0), 1.0);
  // The low bits of `biased` are the exponent of 2^floor(x * log2 e).
  constexpr double kOrigin = kRounder + 1.0;
  Value biased = fma(share, kSteps, kOrigin);
  Value error = fma(share, kSteps, difference(real(x, kOrigin), biased));
  biased = select(isBelow(error, 0.0), difference(biased, 1.0), biased);
  Value rest =
      fma(x, kLog2e, difference(real(x, kOrigin - kLeastPower), biased));
  rest = fma(x, std::numbers::log2e - kLog2e, rest);
  Value power = shiftLeft(bitcast(biased, getI32Type()), kFractionBits);
  return product(approximate(Approximation::Exp2, rest),
                 bitcast(power, x.getType()));
}

Value MathBuilder::nativeExp2(Value x) {
  Value isSmall = isBelow(x, kLeastPower);
  Value result =
      approximate(Approximation::Exp2, select(isSmall, product(x, 0.5), x));
  return select(isSmall, product(result, result), result);
}

Value MathBuilder::nativeRsqrt(Value x) {
  Value isSmall = isBelow(magnitude(x), std::numeric_limits<float>::min());
  Value result =
      approximate(Approximation::Rsqrt, select(isSmall, product(x, 0x1p24), x));
  return select(isSmall, product(result, 0x1p12), result);
}
