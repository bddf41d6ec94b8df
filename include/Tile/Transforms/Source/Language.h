//===- Language.h - What source programs may hold ---------------*- C++ -*-===//

#ifndef TILE_TRANSFORMS_SOURCE_LANGUAGE_H
#define TILE_TRANSFORMS_SOURCE_LANGUAGE_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// Whether source programs are written in that dialect.
bool isSourceDialect(StringRef name);
/// The ops that every back end computes alike, without a vendor's library.
bool hasLowering(Operation *op);
bool isKernelType(Type type);
/// Whether a kernel has a lowering for `op` and its types.
bool canRunInKernel(Operation *op);

/// False for arithmetic on 8-bit floats, which no chip has.
bool canUseFloat8(Operation *op);
/// Reports arithmetic on 8-bit floats, in host code or in a kernel.
LogicalResult checkFloat8Use(Operation *op);

/// Refuses a `memref.dim` of a constant dimension that its tensor lacks, which
/// upstream leaves undefined.
LogicalResult checkDimensions(Operation *function);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_SOURCE_LANGUAGE_H
