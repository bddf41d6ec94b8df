//===- Precision.h - How coarsely a program rounds --------------*- C++ -*-===//

#ifndef TILE_EXECUTION_PRECISION_H
#define TILE_EXECUTION_PRECISION_H

#include "Tile/Execution/Rounding.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::tile {

/// How coarsely a source function rounds, whatever its data.
Rounding findRounding(ModuleOp module);

} // namespace mlir::tile

#endif // TILE_EXECUTION_PRECISION_H
