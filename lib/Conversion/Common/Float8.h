//===- Float8.h - Conversions of 8-bit floats -------------------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_COMMON_FLOAT8_H
#define TILE_LIB_CONVERSION_COMMON_FLOAT8_H

#include "mlir/IR/Operation.h"

namespace mlir::tile {

/// LLVM has no 8-bit floats, so conversions of scalars to and from them
/// become arithmetic on their bits. They round to nearest, ties to even, and
/// saturate at the largest finite value, as PTX's `cvt.rn.satfinite` does.
void expandFloat8Conversions(Operation *root);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_COMMON_FLOAT8_H
