//===- Results.h - Summing up and comparing outputs -------------*- C++ -*-===//

#ifndef TILE_TOOLS_TILE_RUN_RESULTS_H
#define TILE_TOOLS_TILE_RUN_RESULTS_H

#include "HostTensor.h"
#include "Tile/Execution/Rounding.h"

namespace mlir::tile {

/// Like "64x64xf16 from -3 to 12, sum 1840".
std::string summarize(const HostTensor &tensor);

/// Compares every element, and says how many differ and where the first is.
llvm::Error compare(StringRef name, const HostTensor &found,
                    const HostTensor &expected, const Rounding &rounding);

} // namespace mlir::tile

#endif // TILE_TOOLS_TILE_RUN_RESULTS_H
