//===- Tensor.h - Facts about an argument -----------------------*- C++ -*-===//

#ifndef TILE_RUNTIME_TENSOR_H
#define TILE_RUNTIME_TENSOR_H

#include "Tile/Runtime/Types.h"

#include <span>
#include <string>

namespace mlir::tile {

inline std::span<const int64_t> getSizes(const TileTensor &tensor) {
  return {tensor.sizes, static_cast<size_t>(tensor.rank)};
}
/// From the first element to the end of the last. Negative on overflow.
int64_t getSpanBytes(const TileTensor &tensor);
/// Like "128x?", with `?` for a negative number.
std::string describeShape(std::span<const int64_t> sizes);

} // namespace mlir::tile

#endif // TILE_RUNTIME_TENSOR_H
