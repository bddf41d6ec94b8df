//===- Comparison.h - Summing up and comparing outputs ----------*- C++ -*-===//

#ifndef TILE_EXECUTION_COMPARISON_H
#define TILE_EXECUTION_COMPARISON_H

#include "Tile/Execution/HostTensor.h"
#include "Tile/Execution/Rounding.h"

namespace mlir::tile {

/// Like "64x64xf16 from -3 to 12, sum 1840".
std::string summarize(const HostTensor &tensor);

/// What a caller allows. Every element must lie within `absolute` + `relative`
/// x |expected|, but for a share of outliers, which rounding must explain.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
  double outliers = 1;
};

/// Compares every element of two tensors that have one layout. Unless they
/// agree, it says how many differ from `peer`, and where the first is.
std::string findMismatch(StringRef name, const HostTensor &found,
                         const HostTensor &expected, StringRef peer,
                         const Rounding &rounding,
                         const Tolerance &tolerance = {});

} // namespace mlir::tile

#endif // TILE_EXECUTION_COMPARISON_H
