//===- BFloat16.cpp - Rounding in host code -------------------------------===//

#include "Tile/Runtime/Calls.h"

#include <bit>
#include <cmath>

using namespace mlir;

float tile::tileTruncateFloatToBF16(float wide) {
  auto bits = std::bit_cast<uint32_t>(wide);
  constexpr uint32_t kQuiet = 1 << 22;
  // LLVM also widens a bf16 just to move it, so a signalling NaN must come back
  // with the same bits.
  if (std::isnan(wide))
    bits |= bits % 0x10000 == 0 ? 0 : kQuiet;
  else
    bits += 0x7FFF + (bits >> 16) % 2;
  return std::bit_cast<float>(bits >> 16);
}

/// Rounding to an odd float first keeps the second rounding right.
float tile::tileTruncateDoubleToBF16(double wide) {
  auto nearest = static_cast<float>(wide);
  auto bits = std::bit_cast<uint32_t>(nearest);
  if (nearest != wide)
    bits = (bits - (std::abs(nearest) > std::abs(wide) ? 1 : 0)) | 1;
  return tileTruncateFloatToBF16(std::bit_cast<float>(bits));
}
