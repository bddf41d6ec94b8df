//===- TensorCore.cpp - mma.sync, and its arithmetic ----------------------===//

#include "TensorCore.h"

#include "Instructions.h"
#include "llvm/ADT/APFloat.h"

#include <cmath>
#include <cstring>

using namespace mlir::tile;
using namespace mlir::tile::sim;
using llvm::APFloat;

/// The bits of fraction in a sum of 8-bit floats.
static constexpr int kShortSumBits = 13;

void TensorCore::setElements(Side side, int64_t position, int64_t k,
                             bool isAcross, std::span<const std::byte> bytes) {
  size_t size = getElementBytes();
  for (size_t offset = 0; offset < bytes.size(); offset += size) {
    uint32_t bits = 0;
    for (size_t byte = 0; byte < size; ++byte)
      bits |= std::to_integer<uint32_t>(bytes[offset + byte]) << 8 * byte;
    operands[side][k][position] = decode(factor, bits);
    ++(isAcross ? position : k);
  }
}

void TensorCore::setCore(Side side, int64_t position, int64_t k,
                         const Registers &lanes, int64_t number) {
  int64_t perWord = 4 / getElementBytes();
  for (int64_t lane = 0; lane < kWarpSize; ++lane)
    setElements(side, position + lane / 4, k + lane % 4 * perWord,
                /*isAcross=*/false,
                std::as_bytes(std::span(lanes[lane] + number, 1)));
}

void TensorCore::setA(const Registers &lanes) {
  for (int64_t number = 0; number < 4; ++number)
    setCore(A, number % 2 * kCore, number / 2 * getDepth() / 2, lanes, number);
}

/// Adds to element `index` of a lane's registers, which is 0 unless `keepsOld`.
static void addTo(uint32_t *registers, int64_t index, Number type, float term,
                  bool keepsOld) {
  if (type == Number::F16) {
    uint32_t &word = registers[index / 2];
    unsigned shift = index % 2 * 16;
    APFloat sum((keepsOld ? decode(type, word >> shift & 0xFFFF) : 0) + term);
    bool isInexact = false;
    sum.convert(APFloat::IEEEhalf(), APFloat::rmNearestTiesToEven, &isInexact);
    word = (word & ~(0xFFFFU << shift)) | sum.bitcastToAPInt().getZExtValue()
                                              << shift;
    return;
  }
  uint32_t old = keepsOld ? registers[index] : 0;
  registers[index] =
      type == Number::S32
          ? old + static_cast<int32_t>(term)
          : std::bit_cast<uint32_t>(std::bit_cast<float>(old) + term);
}

/// `value` without the bits that lie more than kShortSumBits below `exponent`.
static double cut(double value, int exponent) {
  double unit = std::ldexp(1.0, exponent - kShortSumBits);
  return std::trunc(value / unit) * unit;
}

float TensorCore::addShort(int64_t row, int64_t column, float old) const {
  // A product is not normalised, so its exponent is the sum of its factors'.
  int least = factor == Number::E4M3 ? -6 : -14;
  auto getExponent = [&](float x) { return std::max(std::ilogb(x), least); };
  std::array<float, kMaxDepth> terms;
  float plain = old;
  for (int64_t k = 0; k < kMaxDepth; ++k)
    plain += terms[k] = operands[A][k][row] * operands[B][k][column];
  if (!std::isfinite(plain))
    return plain;
  int top = old == 0 ? 2 * least : std::ilogb(old);
  for (int64_t k = 0; k < kMaxDepth; ++k)
    if (terms[k] != 0)
      top = std::max(top, getExponent(operands[A][k][row]) +
                              getExponent(operands[B][k][column]));
  double unit = std::ldexp(1.0, top - kShortSumBits);
  auto units = static_cast<int64_t>(old / unit);
  for (float term : terms)
    units += static_cast<int64_t>(term / unit);
  double sum = units * unit;
  return units == 0 ? 0 : static_cast<float>(cut(sum, std::ilogb(sum)));
}

void TensorCore::accumulate(const Registers &lanes, int64_t first, int64_t n,
                            Number sum, bool keepsOld) const {
  auto locate = [&](int64_t row, int64_t column) {
    return std::pair(lanes[row % 8 * 4 + column % 8 / 2] + first,
                     column / 8 * 4 + row / 8 * 2 + column % 2);
  };
  if (factor == Number::E4M3 || factor == Number::E5M2) {
    for (int64_t row = 0; row < kRows; ++row)
      for (int64_t column = 0; column < n; ++column) {
        auto [registers, index] = locate(row, column);
        registers[index] = std::bit_cast<uint32_t>(
            addShort(row, column,
                     keepsOld ? std::bit_cast<float>(registers[index]) : 0));
      }
    return;
  }
  int64_t depth = getDepth();
  for (int64_t row = 0; row < kRows; ++row) {
    // f32 holds any such sum of bytes exactly.
    std::array<float, kMaxColumns> terms;
    std::fill_n(terms.begin(), n, -0.0F);
    for (int64_t k = 0; k < depth; ++k)
      for (int64_t column = 0; column < n; ++column)
        terms[column] += operands[A][k][row] * operands[B][k][column];
    for (int64_t column = 0; column < n; ++column) {
      auto [registers, index] = locate(row, column);
      addTo(registers, index, sum, terms[column], keepsOld);
    }
  }
}

void sim::mmaSync(Site site, uint32_t *registers, int64_t factor, int64_t sum) {
  Block::get().converge(site, *registers, [&](const auto &lanes) {
    TensorCore &core = TensorCore::get();
    core.start(static_cast<Number>(factor));
    core.setA(lanes);
    core.setCore(TensorCore::B, 0, 0, lanes, 4);
    core.setCore(TensorCore::B, 0, core.getDepth() / 2, lanes, 5);
    core.accumulate(lanes, 6, TensorCore::kCore, static_cast<Number>(sum),
                    /*keepsOld=*/true);
  });
}
