//===- Predicates.h - Guarded accesses without branches ---------*- C++ -*-===//

#ifndef TILE_LIB_TARGET_PREDICATES_H
#define TILE_LIB_TARGET_PREDICATES_H

#include "llvm/IR/Function.h"

namespace mlir::tile {

/// If-conversion for NVPTX: short branches round loads and stores of tensors
/// become predicates. ptxas then sees one block, and can start all its loads
/// before it waits for any. The optimiser sinks code into such branches, and so
/// must have run already.
void predicateAccesses(llvm::Function &kernel);

} // namespace mlir::tile

#endif // TILE_LIB_TARGET_PREDICATES_H
