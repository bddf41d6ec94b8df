//===- CudaLaunch.h - A launch as the CUDA driver takes it ------*- C++ -*-===//

#ifndef TILE_LIB_RUNTIME_CUDALAUNCH_H
#define TILE_LIB_RUNTIME_CUDALAUNCH_H

#include "Tile/Runtime/Calls.h"

namespace mlir::tile {

/// A CUlaunchConfig, followed by the attributes that it points to.
class CudaLaunch {
public:
  CudaLaunch(const LaunchShape &shape, void *stream)
      : grid(narrow(shape.grid)), block(narrow({shape.threads, 1, 1})),
        sharedBytes(shape.sharedBytes), stream(stream) {
    attributes = storage.data();
    if (shape.countClusterBlocks() != 1)
      storage[attributeCount++] = {kClusterDimension, narrow(shape.cluster)};
    if (shape.isEarly)
      storage[attributeCount++] = {kProgrammaticStreamSerialization, {1}};
  }
  CudaLaunch(const CudaLaunch &) = delete;
  CudaLaunch &operator=(const CudaLaunch &) = delete;

private:
  static constexpr int kClusterDimension = 4;
  static constexpr int kProgrammaticStreamSerialization = 6;

  using Triple = std::array<unsigned, 3>;
  static Triple narrow(const std::array<int64_t, 3> &wide) {
    return {static_cast<unsigned>(wide[0]), static_cast<unsigned>(wide[1]),
            static_cast<unsigned>(wide[2])};
  }

  struct Attribute {
    int id = 0;
    alignas(8) Triple value{};
    std::array<char, 64 - sizeof(Triple)> padding{};
  };

  [[maybe_unused]] Triple grid;
  [[maybe_unused]] Triple block;
  [[maybe_unused]] unsigned sharedBytes;
  [[maybe_unused]] void *stream;
  Attribute *attributes = nullptr;
  unsigned attributeCount = 0;
  std::array<Attribute, 2> storage;
};

} // namespace mlir::tile

#endif // TILE_LIB_RUNTIME_CUDALAUNCH_H
