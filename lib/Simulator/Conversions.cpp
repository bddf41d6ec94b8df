//===- Conversions.cpp - The instruction cvt, for 8-bit floats ------------===//

#include "Instructions.h"
#include "Numbers.h"
#include "llvm/ADT/APFloat.h"

#include <algorithm>
#include <bit>
#include <cmath>

using namespace mlir::tile;
using llvm::APFloat;

static int64_t roundTo(const llvm::fltSemantics &type, float value) {
  APFloat number(value);
  bool losesInfo = false;
  number.convert(type, APFloat::rmNearestTiesToEven, &losesInfo);
  return static_cast<int64_t>(number.bitcastToAPInt().getZExtValue());
}

int64_t sim::narrowPair(Site, int64_t upper, int64_t lower, int64_t isE5M2) {
  const llvm::fltSemantics &type =
      isE5M2 ? APFloat::Float8E5M2() : APFloat::Float8E4M3FN();
  float largest = APFloat::getLargest(type).convertToFloat();
  auto narrow = [&](int64_t bits) {
    auto value = std::bit_cast<float>(static_cast<int32_t>(bits));
    return std::isnan(value)
               ? 0x7F
               : roundTo(type, std::clamp(value, -largest, largest));
  };
  return narrow(upper) << 8 | narrow(lower);
}

int64_t sim::widenPair(Site, int64_t bytes, int64_t isE5M2) {
  auto widen = [&](int64_t byte) {
    float value =
        decode(isE5M2 ? Number::E5M2 : Number::E4M3, byte & UINT8_MAX);
    return std::isnan(value) ? 0x7FFF : roundTo(APFloat::IEEEhalf(), value);
  };
  return widen(bytes >> 8) << 16 | widen(bytes);
}
