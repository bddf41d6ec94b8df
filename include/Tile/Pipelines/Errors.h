//===- Errors.h - Errors that have no location ------------------*- C++ -*-===//

#ifndef TILE_PIPELINES_ERRORS_H
#define TILE_PIPELINES_ERRORS_H

#include "mlir/Support/LLVM.h"
#include "llvm/Support/Error.h"

namespace mlir::tile {

inline constexpr StringLiteral kErrorPrefix = "error: ";

/// An error whose text is what the tools print.
inline llvm::Error makeError(const Twine &message) {
  return llvm::createStringError(kErrorPrefix + message);
}

/// The text of such an error, to stand within another message.
inline StringRef getReason(StringRef text) {
  text.consume_front(kErrorPrefix);
  return text;
}

} // namespace mlir::tile

#endif // TILE_PIPELINES_ERRORS_H
