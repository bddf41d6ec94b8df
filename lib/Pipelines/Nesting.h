//===- Nesting.h - How deep a text nests ------------------------*- C++ -*-===//

#ifndef TILE_LIB_PIPELINES_NESTING_H
#define TILE_LIB_PIPELINES_NESTING_H

#include "llvm/ADT/StringRef.h"

namespace mlir::tile {

/// The line of MLIR or JSON on which more than `limit` brackets are open, if
/// any. Both parsers recurse, and would overflow the stack.
std::optional<int64_t> findLineTooDeep(llvm::StringRef text, int64_t limit);

} // namespace mlir::tile

#endif // TILE_LIB_PIPELINES_NESTING_H
