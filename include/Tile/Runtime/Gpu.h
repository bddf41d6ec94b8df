//===- Gpu.h - Memory and timing on one GPU ---------------------*- C++ -*-===//
//
// A function that fails returns false or nothing, and records why for
// tileGetLastError.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_RUNTIME_GPU_H
#define TILE_RUNTIME_GPU_H

#include "Tile/Runtime/Vendor.h"

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace mlir::tile {

struct GpuFacts {
  /// Like "the H100 has compute capability 9.0" or "the MI300X is a gfx942".
  std::string describe() const;

  std::string name;
  /// Like "gfx942". Empty for NVIDIA.
  std::string architecture;
  /// Ten times the major version plus the minor. 0 for AMD.
  int computeCapability;
  int64_t l2Bytes;
  int64_t sharedBytesPerBlock;
};

/// While it lives, a context of the GPU is current on this thread: the one that
/// was, or else the primary one.
class Gpu {
public:
  using Handle = std::unique_ptr<void, int (*)(void *)>;

  /// It makes no context, which would take time and the GPU's memory.
  static const GpuFacts *findFacts(Vendor vendor, int ordinal);
  /// Whether that would be the first to initialise the driver, after which a
  /// forked child could not use it.
  static bool isDriverDormant(Vendor vendor);
  static std::unique_ptr<Gpu> open(Vendor vendor, int ordinal);
  ~Gpu();
  Gpu(const Gpu &) = delete;
  Gpu &operator=(const Gpu &) = delete;

  const GpuFacts &getFacts() const { return facts; }

  /// Aligned to 256 bytes.
  Handle allocate(int64_t bytes) const;
  bool upload(void *to, const void *from, int64_t bytes) const;
  bool download(void *to, const void *from, int64_t bytes) const;
  bool synchronize() const;

  /// A graph of what `work` puts on a stream.
  Handle capture(const std::function<bool(void *stream)> &work) const;
  /// The seconds of one replay.
  std::optional<double> time(const Handle &graph) const;

private:
  Gpu(const class Driver &driver, const GpuFacts &facts, int previous)
      : driver(driver), facts(facts), previous(previous) {}

  const Driver &driver;
  const GpuFacts &facts;
  int previous;
};

} // namespace mlir::tile

#endif // TILE_RUNTIME_GPU_H
