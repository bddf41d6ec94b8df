//===- Names.h - What messages call values and ops --------------*- C++ -*-===//

#ifndef TILE_ANALYSIS_NAMES_H
#define TILE_ANALYSIS_NAMES_H

#include "mlir/IR/Operation.h"

namespace mlir::tile {

/// The tile, ring or tensor behind `value` as its author knows it, like "'A'".
/// Without a name, it is like "the 64x64xf16 fragment". Null is all memory.
std::string nameOf(Value value);

/// Like "'tile.copy' at kernel.mlir:12".
std::string describeOp(Operation *op);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_NAMES_H
