//===- TensorMap.h - What the simulator keeps in a CUtensorMap --*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_TENSORMAP_H
#define TILE_LIB_SIMULATOR_TENSORMAP_H

#include "Tile/Runtime/Calls.h"

namespace mlir::tile::sim {

/// The arrays list the innermost dimension first.
struct TensorMap {
  static constexpr int kMaxRank = 5;

  uintptr_t data;
  std::array<int64_t, kMaxRank> sizes;
  std::array<int64_t, kMaxRank> strideBytes;
  std::array<int32_t, kMaxRank> box;
  int32_t rank;
  int32_t type;
  int32_t elementBytes;
  int32_t swizzleBytes;
};
static_assert(sizeof(TensorMap) <= sizeof(TileTensorMap));

/// Stands in for `tileEncodeTensorMap`, and refuses what cuTensorMapEncodeTiled
/// does.
void encodeTensorMap(TileTensorMap *map, void *data, int64_t type, int64_t rank,
                     const int64_t *sizes, const int64_t *strides,
                     const int64_t *box, int64_t swizzleBytes);

} // namespace mlir::tile::sim

#endif // TILE_LIB_SIMULATOR_TENSORMAP_H
