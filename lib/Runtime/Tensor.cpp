//===- Tensor.cpp - Facts about an argument -------------------------------===//

#include "Tile/Runtime/Tensor.h"

#include "Tile/Runtime/Calls.h"

#include <algorithm>
#include <numeric>

using namespace mlir;

namespace {
struct TypeInfo {
  const char *name;
  int64_t bytes;
};
} // namespace

static TypeInfo getInfo(int64_t type) {
  static constexpr std::array<TypeInfo, TILE_F8E5M2FNUZ + 1> types = {
      {{"i1", 1},
       {"i8", 1},
       {"i16", 2},
       {"i32", 4},
       {"i64", 8},
       {"f16", 2},
       {"bf16", 2},
       {"f32", 4},
       {"f64", 8},
       {"f8E4M3FN", 1},
       {"f8E5M2", 1},
       {"f8E4M3FNUZ", 1},
       {"f8E5M2FNUZ", 1}}};
  return type >= 0 && type < std::ssize(types) ? types[type]
                                               : TypeInfo{"an unknown type", 1};
}

const char *tile::getTypeName(int64_t type) { return getInfo(type).name; }
int64_t tile::getTypeBytes(int64_t type) { return getInfo(type).bytes; }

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
