//===- Rounding.h - How far a GPU may differ from the reference -*- C++ -*-===//
//
// Every op rounds as IEEE 754 says on every device, unless it has fastmath
// flags. But gemms, reductions and atomics add in any order, which cannot
// matter while each partial sum is representable. The reference watches for
// that.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_EXECUTION_ROUNDING_H
#define TILE_EXECUTION_ROUNDING_H

#include "llvm/ADT/DenseMap.h"

#include <cstdint>

namespace mlir::tile {

/// Each of two factors may lose all but 10 bits of its fraction.
inline constexpr double kEpsilonOfTf32 = 0x1p-9;

/// The share of a sum that additions of so few bits may lose.
double getNarrowSumError(double terms, int64_t bits);

struct Rounding {
  /// How much an element may differ from `expected`, in a tensor of floats
  /// whose finite elements have the root mean square `scale`.
  /// `peak` is the largest finite magnitude in its row.
  double getBound(double expected, double scale, double peak) const;

  /// Notes a gemm of row-major matrices. `terms` is the block's sum of K, and
  /// the next two are its SumPrecision.
  void observeGemm(const float *a, const float *b, const float *sum, int64_t m,
                   int64_t n, int64_t k, int64_t terms, int64_t sumBits,
                   int64_t maxTerms, bool isTf32);
  /// Notes that the element at `address` has gone from `old` to `result`.
  void observeTerm(uintptr_t address, float old, float term, float result,
                   int64_t sumBits);

  bool isExact = true;
  /// The spacing above 1 of the narrowest float type that the program makes.
  double epsilon = 0;
  int64_t longestSum = 1;
  /// What sums that keep fewer bits than f32 may lose, if there are any.
  double narrowSumError = 0;
  /// The spacing above 1 of factors that the program has rounded itself, as
  /// attention does its weights. One that rounds the other way moves a sum by
  /// a share of its term, which may be as large as any element of the row.
  double factorEpsilon = 0;
  /// If not 0, the most that the root mean square of all differences may be, as
  /// a share of the tensor's.
  double spread = 0;

private:
  /// All terms so far are multiples of `quantum`, and their magnitudes add up
  /// to `total`.
  struct Sum {
    float last = 0;
    float quantum = 0;
    double total = 0;
    int64_t terms = 0;
  };
  void noteSum(double total, double quantum, int64_t terms, int64_t sumBits);

  llvm::DenseMap<uintptr_t, Sum> sums;
};

} // namespace mlir::tile

#endif // TILE_EXECUTION_ROUNDING_H
