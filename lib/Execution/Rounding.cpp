//===- Rounding.cpp - How far a GPU may differ from the reference ---------===//

#include "Tile/Execution/Rounding.h"

#include "Tile/Analysis/Gemms.h"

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

double mlir::tile::getNarrowSumError(double terms, int64_t bits) {
  // Errors of rounding cancel. But tensor cores cut a sum of 8-bit floats
  // toward zero, so a long one loses a share of the last bit for each term.
  bool isBiased = bits == kFloat8SumBits && terms > kMaxShortSum;
  return (isBiased ? terms / 4 : std::sqrt(terms)) * std::exp2(1.0 - bits);
}

void Rounding::noteSum(double total, double quantum, int64_t terms,
                       int64_t sumBits) {
  double spacing = std::ldexp(1.0, static_cast<int>(1 - sumBits));
  bool isNarrow = spacing > kF32Epsilon;
  // The narrow types include f16, whose range ends at 2^16.
  double limit = isNarrow ? 0x1p15 : std::numeric_limits<float>::max();
  isExact &=
      total * spacing <= quantum &&
      quantum >= (isNarrow ? 0x1p-24 : std::numeric_limits<float>::min()) &&
      total <= limit;
  longestSum = std::max(longestSum, terms);
  if (isNarrow)
    narrowSumError =
        std::max(narrowSumError, getNarrowSumError(terms, sumBits));
}

static bool fitsTf32(const float *data, int64_t count) {
  return std::all_of(data, data + count, [](float element) {
    return std::countr_zero(std::bit_cast<uint32_t>(element)) >= 13;
  });
}

void Rounding::observeGemm(const float *a, const float *b, const float *sum,
                           int64_t m, int64_t n, int64_t k, int64_t terms,
                           int64_t sumBits, int64_t maxTerms, bool isTf32) {
  if (isTf32 && !(fitsTf32(a, m * k) && fitsTf32(b, k * n))) {
    isExact = false;
    epsilon = std::max(epsilon, kEpsilonOfTf32);
  }
  // Once a sum has rounded, only the lengths of the others matter.
  auto measure = [&](const float *data, int64_t count) {
    return isExact ? findGrid(data, count) : Grid{1, 0};
  };
  Grid left = measure(a, m * k);
  Grid right = measure(b, k * n);
  Grid start = measure(sum, m * n);
  Grid product = {left.quantum * right.quantum, left.largest * right.largest};
  if (maxTerms != INT64_MAX) {
    noteSum(static_cast<double>(std::min(k, maxTerms)) * product.largest,
            product.quantum, std::min(k, maxTerms), sumBits);
    sumBits = std::numeric_limits<float>::digits;
  }
  noteSum(static_cast<double>(k) * product.largest + start.largest,
          std::min(product.quantum, start.quantum), terms, sumBits);
}

void Rounding::observeTerm(uintptr_t address, float old, float term,
                           float result, int64_t sumBits) {
  // If anything else has written the element, a new sum has begun.
  Sum &sum = sums[address];
  if (sum.terms == 0 || sum.last != old) {
    Grid start = findGrid(&old, 1);
    sum = {old, static_cast<float>(start.quantum), start.largest, 0};
  }
  Grid added = findGrid(&term, 1);
  sum = {result, std::min(sum.quantum, static_cast<float>(added.quantum)),
         sum.total + added.largest, sum.terms + 1};
  noteSum(sum.total, sum.quantum, sum.terms, sumBits);
}

double Rounding::getBound(double expected, double scale, double peak) const {
  if (isExact)
    return 0;
  return (epsilon + static_cast<double>(longestSum) * kF32Epsilon +
          narrowSumError) *
             (std::fabs(expected) + scale) +
         factorEpsilon * peak;
}
