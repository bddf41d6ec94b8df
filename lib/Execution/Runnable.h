//===- Runnable.h - What running asks of a function -------------*- C++ -*-===//

#ifndef TILE_LIB_EXECUTION_RUNNABLE_H
#define TILE_LIB_EXECUTION_RUNNABLE_H

#include "Tile/Execution/Rounding.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::tile {

/// Erases all but the kernels and the public function `name`, which may be
/// empty if there is one.
LogicalResult keepOnly(ModuleOp module, StringRef name);

/// Tensors may lie in a GPU's memory, so host code may not touch them.
LogicalResult checkHostCode(func::FuncOp function);

/// How coarsely source rounds, whatever its data.
Rounding findRounding(ModuleOp module);

} // namespace mlir::tile

#endif // TILE_LIB_EXECUTION_RUNNABLE_H
