//===- Narrowing.h - Comparisons and divisions in 32 bits -------*- C++ -*-===//

#ifndef TILE_LIB_TARGET_NARROWING_H
#define TILE_LIB_TARGET_NARROWING_H

#include "llvm/IR/Function.h"

namespace mlir::tile {

/// Indices have 64 bits, and the chip's integers 32. This compares and divides
/// only the low halves of those that are known to fit there, such as the
/// counters of loops. ptxas then drops the high halves that nothing reads. The
/// optimiser would undo this, and must have run already.
void narrowIntegers(llvm::Function &kernel);

} // namespace mlir::tile

#endif // TILE_LIB_TARGET_NARROWING_H
