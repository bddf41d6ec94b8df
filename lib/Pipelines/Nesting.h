//===- Nesting.h - How deep a text nests ------------------------*- C++ -*-===//

#ifndef TILE_LIB_PIPELINES_NESTING_H
#define TILE_LIB_PIPELINES_NESTING_H

#include "llvm/Support/Error.h"

namespace mlir::tile {

/// Refuses MLIR or JSON on which a parser, or a later walk, would overflow the
/// stack. They recurse on brackets, those of aliases included, and on the
/// operators of an affine expression. It also refuses aliases that would take
/// exponential time to print. The message lacks its subject.
llvm::Error checkNesting(llvm::StringRef text);

} // namespace mlir::tile

#endif // TILE_LIB_PIPELINES_NESTING_H
