//===- Amdgcn.h - Kernels as AMDGCN and code objects ------------*- C++ -*-===//

#ifndef TILE_TARGET_AMDGCN_H
#define TILE_TARGET_AMDGCN_H

#include "mlir/IR/BuiltinOps.h"

#include <string>

namespace mlir::tile {

FailureOr<std::string> translateToAmdgcn(ModuleOp module);
/// A linked code object. Spills become remarks.
FailureOr<std::string> translateToHsaco(ModuleOp module);

} // namespace mlir::tile

#endif // TILE_TARGET_AMDGCN_H
