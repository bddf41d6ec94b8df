//===- Rounding.cpp - How far a GPU may differ from the reference ---------===//

#include "Tile/Execution/Rounding.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <span>

using namespace mlir::tile;

static constexpr double kF32Epsilon = std::numeric_limits<float>::epsilon();

namespace {
/// All finite elements are multiples of `quantum`, and none exceeds `largest`.
struct Grid {
  double quantum = std::numeric_limits<double>::max();
  double largest = 0;
};
} // namespace

/// Infinities and NaNs give the same sum in any order, so they do not count.
static Grid findGrid(const float *data, int64_t count) {
  float quantum = std::numeric_limits<float>::max();
  float largest = 0;
  for (float element : std::span(data, count)) {
    float magnitude = std::fabs(element);
    if (magnitude == 0 || !std::isfinite(magnitude))
      continue;
    constexpr uint32_t kFraction = (1U << 23) - 1;
    auto bits = std::bit_cast<uint32_t>(magnitude);
    float withoutLowestBit =
        (bits & kFraction) == 0 ? 0 : std::bit_cast<float>(bits & (bits - 1));
    quantum = std::min(quantum, magnitude - withoutLowestBit);
    largest = std::max(largest, magnitude);
  }
  return {quantum, largest};
}

void Rounding::observeGemm(const float *a, const float *b, const float *sum,
                           int64_t m, int64_t n, int64_t k, int64_t terms) {
  longestSum = std::max(longestSum, terms);
  if (!isExact)
    return;
  Grid left = findGrid(a, m * k);
  Grid right = findGrid(b, k * n);
  Grid start = findGrid(sum, m * n);
  double quantum = std::min(left.quantum * right.quantum, start.quantum);
  double largest =
      static_cast<double>(k) * left.largest * right.largest + start.largest;
  isExact = largest * kF32Epsilon <= quantum &&
            quantum >= std::numeric_limits<float>::min() &&
            largest <= std::numeric_limits<float>::max();
}

double Rounding::getBound(double expected, double scale) const {
  if (isExact)
    return 0;
  return (epsilon + static_cast<double>(longestSum) * kF32Epsilon) *
         (std::fabs(expected) + scale);
}
