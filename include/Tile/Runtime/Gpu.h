//===- Gpu.h - Memory and timing on one GPU ---------------------*- C++ -*-===//
//
// A function that fails returns false or nothing, and records why for
// tileGetLastError.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_RUNTIME_GPU_H
#define TILE_RUNTIME_GPU_H

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace mlir::tile {

/// While it lives, the GPU's primary context is current on this thread.
class Gpu {
public:
  using Handle = std::unique_ptr<void, void (*)(void *)>;

  static std::unique_ptr<Gpu> open(int ordinal);
  ~Gpu();
  Gpu(const Gpu &) = delete;
  Gpu &operator=(const Gpu &) = delete;

  std::string getName() const;
  /// Ten times the major version plus the minor.
  int getComputeCapability() const;
  int64_t getL2Bytes() const;
  int64_t getSharedBytesPerBlock() const;

  /// Aligned to 256 bytes.
  Handle allocate(int64_t bytes) const;
  bool upload(void *to, const void *from, int64_t bytes) const;
  bool download(void *to, const void *from, int64_t bytes) const;
  bool synchronize() const;

  /// Captures what `work` puts on a stream in a graph, and gives the seconds of
  /// each of `rounds` replays.
  std::vector<double> time(const std::function<bool(void *stream)> &work,
                           int rounds) const;

private:
  Gpu(const class Cuda &cuda, int device) : cuda(cuda), device(device) {}
  int getAttribute(int attribute) const;

  const Cuda &cuda;
  int device;
};

} // namespace mlir::tile

#endif // TILE_RUNTIME_GPU_H
