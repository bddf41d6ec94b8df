//===- Float4.h - Conversions of f4E2M1FN -----------------------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_SOURCE_FLOAT4_H
#define TILE_LIB_TRANSFORMS_SOURCE_FLOAT4_H

#include "mlir/IR/Operation.h"

namespace mlir::tile {

/// Replaces `op` by arithmetic on bits, if it converts to or from f4E2M1FN.
void expandFloat4Conversion(Operation *op);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SOURCE_FLOAT4_H
