//===- Signature.h - What a host function takes -----------------*- C++ -*-===//

#ifndef TILE_ANALYSIS_SIGNATURE_H
#define TILE_ANALYSIS_SIGNATURE_H

#include "Tile-c/Runtime.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <optional>
#include <string>

namespace mlir::tile {

struct Argument {
  /// A size or stride that the type leaves open.
  static constexpr int64_t kAny = -1;

  bool isScalar() const { return sizes.empty(); }

  std::string name;
  TileType type = TILE_BOOL;
  SmallVector<int64_t> sizes;
  /// A name for each size, or an empty string.
  SmallVector<std::string> dims;
  /// Empty if the tensor is contiguous and row-major.
  SmallVector<int64_t> strides;
  /// From `tile.defaults`: the text of a scalar's value, and of each size's, or
  /// an empty string.
  SmallVector<std::string> defaults;
  int64_t alignment = 1;
  bool isRead = false;
  bool isWritten = false;
};

using Signature = std::vector<Argument>;

/// Reads the types and annotations, and reports what a caller could not pass.
FailureOr<Signature> getSignature(func::FuncOp function);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_SIGNATURE_H
