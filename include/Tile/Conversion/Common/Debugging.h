//===- Debugging.h - Printing and assertions, for every device --*- C++ -*-===//

#ifndef TILE_CONVERSION_COMMON_DEBUGGING_H
#define TILE_CONVERSION_COMMON_DEBUGGING_H

#include "Tile/Dialect/Builder.h"

namespace mlir::tile {

inline bool isDebugOp(Operation *op) { return isa<PrintOp, AssertOp>(op); }

/// Emits `gpu.printf` or `cf.assert` for a print, an assertion or an
/// assumption, with `operands` in place of its own. The format has only `%%`,
/// `%lld` for an i64, and `%.9g` or `%.17g` for an f64.
void emitDebugOp(Builder &b, Operation *op, ValueRange operands);

/// Only the simulator checks assumptions. LLVM is not told of them, since it
/// would remove the bounds tests of stores.
void dropAssumptions(Operation *root);

} // namespace mlir::tile

#endif // TILE_CONVERSION_COMMON_DEBUGGING_H
