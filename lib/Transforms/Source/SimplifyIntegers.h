//===- SimplifyIntegers.h - Rewrites that ranges allow ----------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_SOURCE_SIMPLIFYINTEGERS_H
#define TILE_LIB_TRANSFORMS_SOURCE_SIMPLIFYINTEGERS_H

#include "mlir/IR/Operation.h"

namespace mlir::tile {

/// Decides comparisons, and gives divisions their cheapest form. Returns
/// whether anything has changed.
bool simplifyIntegers(ArrayRef<Operation *> ops);

/// Compares, divides and converts in 32 bits in `launch`, where the operands
/// fit. A GPU has no wider instructions for that.
bool narrowIntegers(Operation *launch);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SOURCE_SIMPLIFYINTEGERS_H
