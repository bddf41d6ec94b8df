//===- Numbers.cpp - The factors of matrix instructions -------------------===//

#include "Numbers.h"

#include "llvm/ADT/APFloat.h"

#include <cmath>

using namespace mlir::tile;
using namespace mlir::tile::sim;
using llvm::APFloat;

static std::vector<float> tabulate(const llvm::fltSemantics &type) {
  unsigned width = APFloat::semanticsSizeInBits(type);
  std::vector<float> values(size_t{1} << width);
  for (size_t bits = 0; bits < values.size(); ++bits)
    values[bits] = APFloat(type, llvm::APInt(width, bits)).convertToFloat();
  return values;
}

float sim::decode(Number type, uint32_t bits, bool isFnuz) {
  static const std::array tables = {
      tabulate(APFloat::IEEEhalf()), tabulate(APFloat::Float8E4M3FN()),
      tabulate(APFloat::Float8E5M2()), tabulate(APFloat::Float8E4M3FNUZ()),
      tabulate(APFloat::Float8E5M2FNUZ())};
  switch (type) {
  case Number::F16:
    return tables[0][bits];
  case Number::E4M3:
    return tables[isFnuz ? 3 : 1][bits];
  case Number::E5M2:
    return tables[isFnuz ? 4 : 2][bits];
  case Number::BF16:
    return std::bit_cast<float>(bits << 16);
  case Number::TF32:
    return std::bit_cast<float>(bits >> 13 << 13);
  case Number::F32:
    return std::bit_cast<float>(bits);
  default:
    return static_cast<int8_t>(bits);
  }
}

float sim::addFlushing(float a, float b) {
  auto flush = [](float x) {
    return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(0.0F, x) : x;
  };
  return flush(flush(a) + flush(b));
}

int64_t sim::getBytes(Number type) {
  if (type == Number::TF32 || type == Number::F32 || type == Number::S32)
    return 4;
  return type == Number::F16 || type == Number::BF16 ? 2 : 1;
}
