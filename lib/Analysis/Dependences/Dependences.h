//===- Dependences.h - Loop-carried dependence tests ------------*- C++ -*-===//
//
// Conservative tests on the accesses of one array in a parallel loop: what they
// prove holds for all run-time values, as long as no index overflows.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_ANALYSIS_DEPENDENCES_DEPENDENCES_H
#define TILE_LIB_ANALYSIS_DEPENDENCES_DEPENDENCES_H

#include "IterationSpace.h"
#include "llvm/ADT/SmallBitVector.h"

namespace mlir::tile {

/// Whether affine indices that all the accesses share give each iteration its
/// own elements. It enumerates no iterations.
bool isAffineOneToOne(ParallelOp loop, ArrayRef<Operation *> accesses);

/// The loop's variables that may carry a dependence: two iterations that access
/// one element agree in all the others.
llvm::SmallBitVector
findCarriers(ParallelOp loop, ArrayRef<Operation *> accesses,
             ArrayRef<IterationSpace::Binding> bindings = {});

/// Whether no two iterations access one element. It also tries every value of
/// the scalars that have few, such as the stage of a butterfly.
bool areIndependent(ParallelOp loop, ArrayRef<Operation *> accesses);

} // namespace mlir::tile

#endif // TILE_LIB_ANALYSIS_DEPENDENCES_DEPENDENCES_H
