//===- ConstantTensors.h - Tensors that a kernel only reads -----*- C++ -*-===//
//
// The assembler moves a load past a store only if it is told that the tensor is
// constant from the kernel's start. With a dependent launch none is, since the
// previous kernel may still be running. So a kernel has one or the other. Nor
// is any constant in a kernel with a fence, after which it must see what other
// kernels have written.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_ANALYSIS_CONSTANTTENSORS_H
#define TILE_ANALYSIS_CONSTANTTENSORS_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// A tensor that the kernel only reads, in a loop that stores to another. Null
/// if there is none, or if a gemm leaves no registers for loads to start early.
Value findLoadsBehindStores(LaunchOp launch);

/// Whether to tell the assembler that `tensor` is constant.
bool declaresConstant(LaunchOp launch, Value tensor);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_CONSTANTTENSORS_H
