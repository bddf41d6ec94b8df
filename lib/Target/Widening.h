//===- Widening.h - From bf16 to f32 in one instruction ---------*- C++ -*-===//

#ifndef TILE_LIB_TARGET_WIDENING_H
#define TILE_LIB_TARGET_WIDENING_H

#include "llvm/IR/Function.h"

namespace mlir::tile {

/// Spells these conversions as ptxas compiles them best. The optimiser would
/// undo that, and must have run already.
void simplifyWidening(llvm::Function &kernel);

} // namespace mlir::tile

#endif // TILE_LIB_TARGET_WIDENING_H
