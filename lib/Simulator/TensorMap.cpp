//===- TensorMap.cpp - What the simulator keeps in a CUtensorMap ----------===//

#include "TensorMap.h"

#include "Tile/Runtime/Status.h"
#include "Tile/Runtime/Tensor.h"

#include <cstring>

using namespace mlir::tile;
using namespace mlir::tile::sim;

static const char *findBrokenRule(const TensorMap &map) {
  if (map.data % 16 != 0)
    return "its address must be a multiple of 16";
  if (map.strideBytes[0] != map.elementBytes)
    return "its rows must be dense";
  for (int dim = 0; dim < map.rank; ++dim) {
    if (map.sizes[dim] < 1 || map.sizes[dim] > int64_t{1} << 32)
      return "its sizes must be from 1 to 2^32";
    if (dim != 0 &&
        (map.strideBytes[dim] % 16 != 0 || map.strideBytes[dim] < 0 ||
         map.strideBytes[dim] >= int64_t{1} << 40))
      return "its strides must be multiples of 16 bytes, below 2^40";
    if (map.box[dim] < 1 || map.box[dim] > 256)
      return "the sides of its box must be from 1 to 256";
  }
  int32_t rowBytes = map.box[0] * map.elementBytes;
  if (rowBytes % 16 != 0)
    return "the rows of its box must be multiples of 16 bytes";
  // The driver also takes narrower rows, but no manual says where they then
  // lie.
  if (map.swizzleBytes != 0 && rowBytes != map.swizzleBytes)
    return "the rows of its box must be as wide as its swizzle";
  return nullptr;
}

void sim::encodeTensorMap(TileTensorMap *map, void *data, int64_t type,
                          int64_t rank, const int64_t *sizes,
                          const int64_t *strides, const int64_t *box,
                          int64_t swizzleBytes) {
  if (rank > TensorMap::kMaxRank) {
    fail("a tensor map has at most 5 dimensions");
    return;
  }
  int64_t elementBytes = getTypeBytes(type);
  TensorMap own{reinterpret_cast<uintptr_t>(data),
                {},
                {},
                {},
                static_cast<int32_t>(rank),
                static_cast<int32_t>(type),
                static_cast<int32_t>(elementBytes),
                static_cast<int32_t>(swizzleBytes)};
  for (int64_t dim = 0; dim < rank; ++dim) {
    own.sizes[dim] = sizes[rank - 1 - dim];
    own.strideBytes[dim] = strides[rank - 1 - dim] * elementBytes;
    own.box[dim] = static_cast<int32_t>(box[rank - 1 - dim]);
  }
  if (const char *rule = findBrokenRule(own))
    fail(std::string("a tensor map is refused: ") + rule);
  std::memcpy(map->bytes.data(), &own, sizeof(own));
}
