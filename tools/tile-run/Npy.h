//===- Npy.h - NumPy's .npy files -------------------------------*- C++ -*-===//

#ifndef TILE_TOOLS_TILE_RUN_NPY_H
#define TILE_TOOLS_TILE_RUN_NPY_H

#include "Tile/Execution/HostTensor.h"

namespace mlir::tile {

/// Reads versions 1 to 3, in either order of bytes and of dimensions. The type
/// must be the argument's. NumPy has no bf16, so that is read from float32 that
/// needs no rounding, or from the raw pairs of bytes that ml_dtypes saves.
llvm::Expected<HostTensor> readNpy(StringRef path, const Argument &argument);

/// Writes bf16 as float32.
llvm::Error writeNpy(StringRef path, const HostTensor &tensor);

} // namespace mlir::tile

#endif // TILE_TOOLS_TILE_RUN_NPY_H
