//===- Approximations.cpp - The instructions that end in .approx ----------===//

#include "Instructions.h"

#include <bit>
#include <cmath>

using namespace mlir::tile;

// The ISA bounds their errors but does not give their bits, so these are exact.

static float decode(int64_t bits) {
  return std::bit_cast<float>(static_cast<int32_t>(bits));
}
static int64_t encode(float value) { return std::bit_cast<int32_t>(value); }
static float flush(float value) {
  return std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0F, value)
                                                : value;
}

int64_t sim::approximateExp2(Site, int64_t bits) {
  return encode(flush(std::exp2(decode(bits))));
}
int64_t sim::approximateLog2(Site, int64_t bits) {
  return encode(std::log2(flush(decode(bits))));
}
int64_t sim::approximateRsqrt(Site, int64_t bits) {
  return encode(1 / std::sqrt(flush(decode(bits))));
}
int64_t sim::approximateTanh(Site, int64_t bits) {
  return encode(std::tanh(decode(bits)));
}
int64_t sim::approximateSin(Site, int64_t bits) {
  return encode(std::sin(flush(decode(bits))));
}
int64_t sim::approximateCos(Site, int64_t bits) {
  return encode(std::cos(decode(bits)));
}
