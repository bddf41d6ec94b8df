//===- FragmentLayout.cpp - Which thread holds which element --------------===//

#include "Tile/Layout/FragmentLayout.h"

#include "Tile/Support/Assert.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

/// The largest divisor of `threads` that shares out `units` of work with at
/// most a quarter of the capacity idle. The other threads go to further `rows`,
/// so the divisor is larger if those are too few.
static int64_t chooseThreads(int64_t units, int64_t threads, int64_t rows) {
  int64_t larger = threads;
  for (int64_t count = threads; count >= 1; --count) {
    if (threads % count != 0)
      continue;
    if (count < units && threads / count > rows)
      return larger;
    if (4 * units >= 3 * llvm::divideCeilSigned(units, count) * count)
      return count;
    larger = count;
  }
  llvm_unreachable("one thread is never idle");
}

/// The most threads, of 16 or more, that share out the `units` and leave the
/// others to share out the `rows`, both with no remainder. Or else 0.
static int64_t chooseExactThreads(int64_t units, int64_t threads,
                                  int64_t rows) {
  constexpr int64_t kLeastThreads = 16;
  int64_t count = std::gcd(units, threads);
  return count >= kLeastThreads && rows % (threads / count) == 0 ? count : 0;
}

FragmentLayout FragmentLayout::coalesced(ArrayRef<int64_t> shape,
                                         int64_t threadCount, int64_t maxRun) {
  int last = static_cast<int>(shape.size()) - 1;
  int64_t run = std::gcd(shape.back(), maxRun);
  while (run % 2 == 0 && llvm::product_of(shape) < run * threadCount)
    run /= 2;

  FragmentLayout layout = FragmentLayout().repeat(last, run);
  for (int dim = last; dim >= 0; --dim) {
    int64_t units = shape[dim] / layout.getSpan(dim);
    int64_t left = threadCount / layout.getThreadCount();
    int64_t rows = llvm::product_of(shape.take_front(dim));
    int64_t count = dim == 0 ? left : chooseExactThreads(units, left, rows);
    if (count == 0)
      count = chooseThreads(units, left, rows);
    layout = layout.spread(dim, count)
                 .repeat(dim, llvm::divideCeilSigned(units, count));
  }
  TILE_ASSERT(layout.isValidFor(shape), "an element has no owner, or two");
  TILE_ASSERT(layout.getThreadCount() == threadCount, "a thread is left out");
  return layout;
}

int64_t FragmentLayout::getSpan(int dim) const {
  return spanOf(registers, dim) + spanOf(threads, dim) - 1;
}

bool FragmentLayout::hasReplicas() const {
  return llvm::any_of(threads, std::mem_fn(&Digit::isReplica));
}

bool FragmentLayout::isValidFor(ArrayRef<int64_t> shape) const {
  Digits all(registers);
  all.append(threads);
  return llvm::none_of(registers, std::mem_fn(&Digit::isReplica)) &&
         coversOnce(all, shape);
}

bool FragmentLayout::fits(ArrayRef<int64_t> shape) const {
  for (int dim = 0; dim < std::ssize(shape); ++dim)
    if (getSpan(dim) > shape[dim])
      return false;
  return true;
}

bool FragmentLayout::isRenamingOf(const FragmentLayout &other) const {
  // Registers fill the gaps that the threads' digits leave, up to the span.
  return threads == other.threads &&
         getRegisterCount() == other.getRegisterCount() &&
         llvm::all_of(registers, [&](const Digit &digit) {
           return getSpan(digit.dim) == other.getSpan(digit.dim);
         });
}

FragmentLayout FragmentLayout::repeat(int dim, int64_t count) const {
  TILE_ASSERT(count >= 1, "a layout cannot be empty");
  Digits grown(registers);
  grown.push_back({count, dim, getSpan(dim)});
  return {grown, threads};
}

FragmentLayout FragmentLayout::spread(int dim, int64_t count) const {
  TILE_ASSERT(count >= 1, "a layout cannot be empty");
  Digits grown(threads);
  grown.push_back({count, dim, getSpan(dim)});
  return {registers, grown};
}

FragmentLayout FragmentLayout::replicate(int64_t count) const {
  TILE_ASSERT(count >= 1, "a layout cannot be empty");
  Digits grown(threads);
  grown.push_back(Digit::replica(count));
  return {registers, grown};
}

FragmentLayout FragmentLayout::project(ArrayRef<int> dims) const {
  auto rename = [&](Digit digit) {
    const int *kept = llvm::find(dims, digit.dim);
    if (kept == dims.end())
      return Digit::replica(digit.extent);
    return Digit{digit.extent, static_cast<int>(kept - dims.begin()),
                 digit.stride};
  };
  Digits keptRegisters = llvm::map_to_vector<6>(registers, rename);
  llvm::erase_if(keptRegisters, std::mem_fn(&Digit::isReplica));
  return {keptRegisters, llvm::map_to_vector<6>(threads, rename)};
}

/// How many values of a thread digit with that `weight` lie within one warp.
static int64_t countInWarp(const Digit &digit, int64_t weight,
                           int64_t warpSize) {
  return warpSize % weight == 0 ? std::gcd(digit.extent, warpSize / weight) : 1;
}

int64_t FragmentLayout::getLaneBits(int dim, int64_t warpSize) const {
  int64_t bits = 0;
  int64_t weight = 1;
  for (const Digit &digit : threads) {
    if (digit.dim == dim)
      bits |= (countInWarp(digit, weight, warpSize) - 1) * weight;
    weight *= digit.extent;
  }
  return bits;
}

FragmentLayout FragmentLayout::reduceInWarps(int dim, int64_t warpSize) const {
  Digits keptRegisters(registers);
  llvm::erase_if(keptRegisters,
                 [&](const Digit &digit) { return digit.dim == dim; });
  Digits keptThreads;
  int64_t groups = 1;
  for (const Digit &digit : threads) {
    if (digit.dim != dim) {
      keptThreads.push_back(digit);
      continue;
    }
    int64_t met = countInWarp(digit, countOf(keptThreads), warpSize);
    keptThreads.append(
        {Digit::replica(met), {digit.extent / met, dim, groups}});
    groups *= digit.extent / met;
  }
  TILE_ASSERT(countOf(keptThreads) == getThreadCount(), "a thread is left out");
  return {keptRegisters, keptThreads};
}
