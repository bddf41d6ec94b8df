//===- HipProperties.h - What HIP says of a GPU -----------------*- C++ -*-===//

#ifndef TILE_LIB_RUNTIME_HIPPROPERTIES_H
#define TILE_LIB_RUNTIME_HIPPROPERTIES_H

#include <array>
#include <cstddef>

namespace mlir::tile {

/// A hipDeviceProp_tR0600, with the fields that Tile reads.
struct HipProperties {
  std::array<char, 256> name;
  std::array<std::byte, 40> beforeSharedMemory;
  size_t sharedMemPerBlock;
  std::array<std::byte, 312> beforeCache;
  int l2CacheSize;
  std::array<std::byte, 540> beforeArchitecture;
  std::array<char, 256> gcnArchName;
  std::array<std::byte, 56> rest;
};

} // namespace mlir::tile

#endif // TILE_LIB_RUNTIME_HIPPROPERTIES_H
