//===- CarriedVariables.h - Variables in pipelined loops --------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_SOURCE_CARRIEDVARIABLES_H
#define TILE_LIB_TRANSFORMS_SOURCE_CARRIEDVARIABLES_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

/// Makes `loop` a `tile.pipelined`, which carries no values, if that lets a
/// load be prefetched. Otherwise a remark says why not. `variables` has the
/// place of each carried value's declaration.
void pipelineCarryingLoop(scf::ForOp loop, int64_t stages,
                          ArrayRef<Location> variables);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SOURCE_CARRIEDVARIABLES_H
