//===- Owners.cpp - A layout as a table of threads ------------------------===//

#include "Tile/Layout/Owners.h"

#include "llvm/ADT/STLExtras.h"

using namespace mlir;
using namespace mlir::tile;

namespace {
/// A digit of an index, and what a step of it adds to the thread's number.
struct WeightedDigit {
  Digit digit;
  int64_t weight;
};
} // namespace

/// Guesses the digits of an index from the threads along it, which are `step`
/// apart in the table. Each digit is as long as it can be.
static void guessDigits(ArrayRef<int32_t> table, int dim, int64_t size,
                        int64_t step, SmallVectorImpl<WeightedDigit> &digits) {
  for (int64_t stride = 1; stride < size;) {
    int64_t weight = table[stride * step];
    int64_t extent = 2;
    while (extent * stride < size &&
           table[extent * stride * step] == extent * weight)
      ++extent;
    digits.push_back({{extent, dim, stride}, weight});
    stride *= extent;
  }
}

/// What the digits make of the point with these indices and this replica.
static int64_t findThread(ArrayRef<WeightedDigit> digits,
                          ArrayRef<int64_t> indices, int64_t replica) {
  int64_t thread = 0;
  for (auto [digit, weight] : digits)
    thread += (digit.isReplica() ? replica : indices[digit.dim]) /
              digit.stride % digit.extent * weight;
  return thread;
}

static bool agreeEverywhere(const Owners &owners,
                            ArrayRef<WeightedDigit> digits) {
  Coordinates indices(owners.shape.size());
  for (auto [number, thread] : llvm::enumerate(owners.threads)) {
    auto rest = static_cast<int64_t>(number) / owners.replicas;
    for (auto [index, size] :
         llvm::zip_equal(llvm::reverse(indices), llvm::reverse(owners.shape))) {
      index = rest % size;
      rest /= size;
    }
    if (findThread(digits, indices, number % owners.replicas) != thread)
      return false;
  }
  return true;
}

bool Owners::isCyclic(int64_t count) const {
  return replicas == 1 &&
         llvm::all_of(llvm::enumerate(threads), [&](auto each) {
           return static_cast<int64_t>(each.index()) % count == each.value();
         });
}

std::optional<FragmentLayout> Owners::findLayout() const {
  SmallVector<WeightedDigit> digits;
  guessDigits(threads, Digit::kReplica, replicas, 1, digits);
  int64_t step = replicas;
  for (int dim = static_cast<int>(shape.size()) - 1; dim >= 0; --dim) {
    guessDigits(threads, dim, shape[dim], step, digits);
    step *= shape[dim];
  }
  if (!agreeEverywhere(*this, digits))
    return std::nullopt;

  // Registers run along the last dimension first.
  llvm::sort(digits, [](const WeightedDigit &a, const WeightedDigit &b) {
    return std::tuple(a.weight, b.digit.dim, a.digit.stride) <
           std::tuple(b.weight, a.digit.dim, b.digit.stride);
  });
  Digits ofRegisters;
  Digits ofThreads;
  for (auto [digit, weight] : digits) {
    if (weight == 0) {
      ofRegisters.push_back(digit);
      continue;
    }
    // The top digit of an index may reach past its end, up to the next digit.
    if (Digit *last = ofThreads.empty() ? nullptr : &ofThreads.back();
        last && !last->isReplica() &&
        last->extent * last->stride >= shape[last->dim])
      last->extent =
          std::max(last->extent, weight / (countOf(ofThreads) / last->extent));
    if (weight != countOf(ofThreads))
      return std::nullopt;
    ofThreads.push_back(digit.isReplica() ? Digit::replica(digit.extent)
                                          : digit);
  }
  // Replica digits that reach past the last replica would add owners.
  int64_t copies = 1;
  for (const Digit &digit : ofThreads)
    copies *= digit.isReplica() ? digit.extent : 1;
  FragmentLayout layout(ofRegisters, ofThreads);
  if (copies != replicas || !layout.isValidFor(shape))
    return std::nullopt;
  return layout;
}

std::optional<FragmentLayout> tile::padThreads(const FragmentLayout &layout,
                                               int64_t count) {
  if (count <= layout.getThreadCount())
    return count == layout.getThreadCount() ? std::optional(layout)
                                            : std::nullopt;
  Digits digits(layout.getThreads());
  if (digits.empty() || digits.back().isReplica() ||
      digits.back().extent * digits.back().stride !=
          layout.getSpan(digits.back().dim))
    digits.push_back({1, 0, layout.getSpan(0)});
  int64_t lower = countOf(ArrayRef(digits).drop_back());
  if (count % lower != 0)
    return std::nullopt;
  digits.back().extent = count / lower;
  return FragmentLayout(layout.getRegisters(), digits);
}
