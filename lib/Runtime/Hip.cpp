//===- Hip.cpp - AMD's driver ---------------------------------------------===//

#include "Driver.h"
#include "HipProperties.h"

#include <cstring>

using namespace mlir;
using namespace mlir::tile;

/// A copy that the process has loaded, as PyTorch does its own, comes first:
/// another would not know its streams.
static void *openLibrary() {
  for (int flags : {RTLD_NOLOAD, 0})
    for (const char *name :
         {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so"})
      if (void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL | flags))
        return library;
  return nullptr;
}

namespace {
class Hip final : public Driver {
public:
  Hip()
      : Driver(Vendor::Amd, openLibrary(),
               "there is no HIP driver (libamdhip64.so)",
               "Tile needs one of ROCm 6.0 or later") {}

  std::optional<GpuFacts> describe(int ordinal) const override {
    HipProperties properties{};
    if (!getDeviceProperties(&properties, ordinal))
      return std::nullopt;
    // Features follow the chip's name, as in "gfx942:sramecc+:xnack-".
    const char *chip = properties.gcnArchName.data();
    return GpuFacts{.name = properties.name.data(),
                    .architecture = {chip, std::strcspn(chip, ":")},
                    .computeCapability = 0,
                    .l2Bytes = properties.l2CacheSize,
                    .sharedBytesPerBlock =
                        static_cast<int64_t>(properties.sharedMemPerBlock)};
  }

  std::optional<int> enter(int ordinal) const override {
    int previous = 0;
    return getDevice(&previous) && setDevice(ordinal) ? std::optional(previous)
                                                      : std::nullopt;
  }

  void leave(int previous) const override { setDevice.raw(previous); }

  bool select(int ordinal) const override { return setDevice(ordinal); }
  bool selectAny() const override { return true; }

  std::optional<int> getCurrentOrdinal() const override {
    int ordinal = 0;
    return getDevice(&ordinal) ? std::optional(ordinal) : std::nullopt;
  }

  /// HIP has one context for each GPU.
  std::optional<uint64_t> getContextId() const override {
    return getCurrentOrdinal();
  }

  void *loadModule(const void *binary) const override {
    void *module = nullptr;
    return moduleLoadData(&module, binary) ? module : nullptr;
  }

  /// A launch may ask for all of LDS, and AMD has no setmaxnreg.
  void *findKernel(void *module, const char *name, int64_t,
                   int64_t) const override {
    void *kernel = nullptr;
    return moduleGetFunction(&kernel, module, name) ? kernel : nullptr;
  }

  /// The compiler makes no kernel persistent here, and any number of clusters
  /// is correct.
  int64_t countResidentClusters(void *, const LaunchShape &) const override {
    return UINT16_MAX;
  }

  void launch(void *kernel, const LaunchShape &shape, void *stream,
              void **parameters) const override {
    launchKernel(kernel, shape.grid[0], shape.grid[1], shape.grid[2],
                 shape.threads, 1, 1, shape.sharedBytes, stream, parameters,
                 nullptr);
  }

private:
  Function<HipProperties *, int> getDeviceProperties{
      this, "hipGetDevicePropertiesR0600"};
  Function<int *> getDevice{this, "hipGetDevice"};
  Function<int> setDevice{this, "hipSetDevice"};
  Function<void **, const void *> moduleLoadData{this, "hipModuleLoadData"};
  Function<void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
           unsigned, void *, void **, void **>
      launchKernel{this, "hipModuleLaunchKernel"};
};
} // namespace

const Driver &tile::getHip() {
  static const Hip hip;
  return hip;
}
