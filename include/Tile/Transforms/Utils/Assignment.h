//===- Assignment.h - An option's name=value --------------------*- C++ -*-===//

#ifndef TILE_TRANSFORMS_UTILS_ASSIGNMENT_H
#define TILE_TRANSFORMS_UTILS_ASSIGNMENT_H

#include "llvm/ADT/StringRef.h"

namespace mlir::tile {

/// Splits `name=value`, and trims each part. With no `=`, the value is empty.
struct Assignment {
  explicit Assignment(llvm::StringRef text)
      : name(text.split('=').first.trim()),
        value(text.split('=').second.trim()) {}

  llvm::StringRef name;
  llvm::StringRef value;
};

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_UTILS_ASSIGNMENT_H
