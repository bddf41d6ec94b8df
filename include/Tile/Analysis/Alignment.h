//===- Alignment.h - The alignment of a tensor ------------------*- C++ -*-===//

#ifndef TILE_ANALYSIS_ALIGNMENT_H
#define TILE_ANALYSIS_ALIGNMENT_H

#include "mlir/IR/Value.h"

namespace mlir::tile {

/// What kernels may take a tensor's address and rows to be multiples of, in
/// bytes. Above the element's size, the alignment also means that rows are
/// dense.
int64_t getAlignment(Value tensor);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_ALIGNMENT_H
