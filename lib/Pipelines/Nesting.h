//===- Nesting.h - How deep a text nests ------------------------*- C++ -*-===//

#ifndef TILE_LIB_PIPELINES_NESTING_H
#define TILE_LIB_PIPELINES_NESTING_H

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace mlir::tile {

inline constexpr int64_t kMaxBrackets = 256;
inline constexpr int64_t kMaxOperators = 1024;
inline constexpr int64_t kMaxAliasUses = 1 << 20;

/// Refuses MLIR or JSON on which a parser, or a later walk, would overflow the
/// stack. They recurse on brackets, those of aliases included, and on the
/// operators of an affine expression. Also refuses aliases that would take
/// exponential time to print. The caller puts the file's name before the
/// message.
llvm::Error checkNesting(llvm::StringRef text);
/// The same for MLIR's bytecode.
llvm::Error checkBytecodeNesting(llvm::MemoryBufferRef file);

} // namespace mlir::tile

#endif // TILE_LIB_PIPELINES_NESTING_H
