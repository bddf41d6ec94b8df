//===- MatrixCore.cpp - MFMA and WMMA -------------------------------------===//

#include "MatrixCore.h"

#include "Block.h"
#include "Instructions.h"
#include "Numbers.h"

#include <cmath>
#include <cstring>

using namespace mlir::tile;
using namespace mlir::tile::sim;

static constexpr int64_t kSide = MatrixCore::kSide;
static constexpr int64_t kMaxDepth = 64;

namespace {
struct Lane {
  const std::byte *a;
  const std::byte *b;
  uint32_t *sums;
};
/// By k, and then by the position along M or N.
using Factors = std::array<std::array<float, kSide>, kMaxDepth>;
} // namespace

static float readFactor(const std::byte *registers, int64_t index, Number type,
                        Family family) {
  uint32_t bits = 0;
  std::memcpy(&bits, registers + index * getBytes(type), getBytes(type));
  // CDNA 2 flushes subnormals of 16 bits to zero.
  if (family == Family::Cdna2 && getBytes(type) == 2 &&
      (bits & (type == Number::F16 ? 0x7C00 : 0x7F80)) == 0)
    bits &= 0x8000;
  return decode(type, bits, /*isFnuz=*/family == Family::Cdna3);
}

static Factors gather(llvm::ArrayRef<Lane *> lanes,
                      const std::byte *Lane::*side, const MatrixCore &core,
                      Number type, Site site) {
  Block &block = Block::get();
  Family family = block.getMachine().family;
  Factors factors;
  for (int64_t lane = 0; lane < std::ssize(lanes); ++lane) {
    if (family == Family::Rdna3 &&
        std::memcmp(lanes[lane]->*side, lanes[lane % kSide]->*side,
                    core.countFactors() * getBytes(type)) != 0)
      block.fail(site, "divergence: the halves of a wave give WMMA different "
                       "operands");
    for (int64_t index = 0; index < core.countFactors(); ++index)
      factors[core.getK(lane, index)][lane % kSide] =
          readFactor(lanes[lane]->*side, index, type, family);
  }
  return factors;
}

void sim::multiplyInMatrixCore(Site site, const std::byte *a,
                               const std::byte *b, uint32_t *sum, int64_t k,
                               int64_t factor) {
  Block &block = Block::get();
  auto type = static_cast<Number>(factor);
  Lane own{a, b, sum};
  block.converge(site, own, [&](llvm::ArrayRef<Lane *> lanes) {
    MatrixCore core(block.getMachine(), k, getBytes(type));
    Factors left = gather(lanes, &Lane::a, core, type, site);
    Factors right = gather(lanes, &Lane::b, core, type, site);
    // f64 holds every product, and any such sum of bytes, exactly.
    std::array<std::array<double, kSide>, kSide> terms;
    for (int64_t row = 0; row < kSide; ++row) {
      terms[row].fill(-0.0);
      for (int64_t step = 0; step < k; ++step)
        for (int64_t column = 0; column < kSide; ++column)
          terms[row][column] += double{left[step][row]} * right[step][column];
    }
    for (int64_t lane = 0; lane < std::ssize(lanes); ++lane)
      for (int64_t index = 0; index < core.countSums(); ++index) {
        double term = terms[core.getRow(lane, index)][lane % kSide];
        uint32_t &bits = lanes[lane]->sums[index];
        bits = type == Number::S8 ? bits + static_cast<int32_t>(term)
                                  : std::bit_cast<uint32_t>(static_cast<float>(
                                        std::bit_cast<float>(bits) + term));
      }
  });
}
