//===- Rounding.h - How far a GPU may differ from the reference -*- C++ -*-===//
//
// Every op but a gemm rounds as IEEE 754 says on every device, unless it has
// fastmath flags. A gemm adds in any order, which cannot matter while each
// partial sum is representable. The reference watches for that.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_EXECUTION_ROUNDING_H
#define TILE_EXECUTION_ROUNDING_H

#include <cstdint>

namespace mlir::tile {

struct Rounding {
  /// How much an element may differ from `expected`, in a tensor of floats
  /// whose finite elements have the root mean square `scale`.
  double getBound(double expected, double scale) const;

  /// Notes a gemm of row-major matrices. `terms` is the block's sum of K.
  void observeGemm(const float *a, const float *b, const float *sum, int64_t m,
                   int64_t n, int64_t k, int64_t terms);

  bool isExact = true;
  /// The spacing above 1 of the narrowest float type that the program makes.
  double epsilon = 0;
  int64_t longestSum = 1;
};

} // namespace mlir::tile

#endif // TILE_EXECUTION_ROUNDING_H
