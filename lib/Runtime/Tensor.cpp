//===- Tensor.cpp - Facts about an argument -------------------------------===//

#include "Tile/Runtime/Tensor.h"

#include "Tile/Runtime/Calls.h"

#include <algorithm>
#include <numeric>

using namespace mlir;

int64_t tile::getSpanBytes(const TileTensor &tensor) {
  if (std::ranges::count(getSizes(tensor), 0) != 0)
    return 0;
  int64_t span = 1;
  for (int dim = 0; dim < tensor.rank; ++dim) {
    int64_t reach = 0;
    if (__builtin_mul_overflow(tensor.sizes[dim] - 1, tensor.strides[dim],
                               &reach) ||
        __builtin_add_overflow(span, reach, &span))
      return -1;
  }
  return __builtin_mul_overflow(span, getTypeBytes(tensor.type), &span) ? -1
                                                                        : span;
}

std::string tile::describeShape(std::span<const int64_t> sizes) {
  std::string text;
  for (int64_t size : sizes)
    text += (text.empty() ? "" : "x") + (size < 0 ? "?" : std::to_string(size));
  return text.empty() ? "scalar" : text;
}

int64_t tile::tileGetAlignment(const TileTensor *tensor) {
  int64_t elementBytes = getTypeBytes(tensor->type);
  if (tensor->rank < 1 || tensor->rank > TILE_MAX_RANK)
    return elementBytes;
  int last = tensor->rank - 1;
  auto fits = [](int64_t size) { return size >= 1 && size <= kMaxMappedSize; };
  if (tensor->strides[last] != 1 ||
      !std::ranges::all_of(getSizes(*tensor), fits))
    return elementBytes;

  constexpr int64_t kLimit = 16;
  auto address =
      static_cast<int64_t>(reinterpret_cast<uintptr_t>(tensor->data) % kLimit);
  int64_t bytes =
      std::gcd(std::gcd(kLimit, address), tensor->sizes[last] * elementBytes);
  for (int dim = 0; dim < last; ++dim) {
    int64_t stride = tensor->strides[dim];
    if (stride < tensor->sizes[last] || stride > INT32_MAX)
      return elementBytes;
    bytes = std::gcd(bytes, stride * elementBytes);
  }
  return std::max(bytes, elementBytes);
}

void tileSetDenseStrides(TileTensor *tensor) {
  // Sizes whose product wraps are refused later.
  uint64_t stride = 1;
  for (int dim = std::min(tensor->rank, TILE_MAX_RANK) - 1; dim >= 0; --dim) {
    tensor->strides[dim] = static_cast<int64_t>(stride);
    stride *= tensor->sizes[dim];
  }
}
