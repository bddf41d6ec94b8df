//===- HalfConversions.h - Between f32 and 16-bit floats --------*- C++ -*-===//

#ifndef TILE_LIB_TARGET_HALFCONVERSIONS_H
#define TILE_LIB_TARGET_HALFCONVERSIONS_H

#include "llvm/IR/Function.h"

namespace mlir::tile {

/// Spells these conversions as ptxas compiles them best. The optimiser would
/// undo that, and must have run already.
void simplifyHalfConversions(llvm::Function &kernel);

} // namespace mlir::tile

#endif // TILE_LIB_TARGET_HALFCONVERSIONS_H
