//===- Cuda.cpp - NVIDIA's driver -----------------------------------------===//

#include "CudaLaunch.h"
#include "Driver.h"
#include "Tile/Runtime/Calls.h"
#include "Tile/Runtime/Status.h"
#include "Tile/Runtime/Tensor.h"

#include <bit>
#include <map>
#include <mutex>

using namespace mlir;
using namespace mlir::tile;

namespace {
class Cuda final : public Driver {
public:
  Cuda()
      : Driver(Vendor::Nvidia, dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL),
               "there is no CUDA driver (libcuda.so.1)",
               "Tile needs one for CUDA 12.4 or later") {}

  std::optional<GpuFacts> describe(int ordinal) const override {
    int device = 0;
    std::array<char, 256> name{};
    if (!deviceGet(&device, ordinal) ||
        !deviceGetName(name.data(), name.size() - 1, device))
      return std::nullopt;
    auto ask = [&](int attribute) {
      int value = 0;
      deviceGetAttribute(&value, attribute, device);
      return value;
    };
    return GpuFacts{
        .name = name.data(),
        .architecture = "",
        .computeCapability = 10 * ask(kDeviceComputeCapabilityMajor) +
                             ask(kDeviceComputeCapabilityMinor),
        .l2Bytes = ask(kDeviceL2CacheSize),
        .sharedBytesPerBlock = ask(kDeviceMaxSharedMemoryPerBlockOptin)};
  }

  /// The caller's own context stays current, even if it is a green context. The
  /// null stream is that context's, so another would not follow the caller's
  /// work.
  std::optional<int> enter(int ordinal) const override {
    int wanted = 0;
    int current = 0;
    if (!deviceGet(&wanted, ordinal))
      return std::nullopt;
    // The second call fails in a context that has been reset.
    if (unsigned long long id = 0; ctxGetDevice.raw(&current) == 0 &&
                                   current == wanted &&
                                   ctxGetId.raw(nullptr, &id) == 0)
      return false;
    void *context = getPrimaryContext(ordinal);
    return context && ctxPushCurrent(context) ? std::optional<int>(true)
                                              : std::nullopt;
  }

  void leave(int hasPushed) const override {
    if (void *context = nullptr; hasPushed)
      ctxPopCurrent.raw(&context);
  }

  bool select(int ordinal) const override {
    void *context = getPrimaryContext(ordinal);
    return context && ctxSetCurrent(context);
  }

  bool selectAny() const override {
    void *context = nullptr;
    return ctxGetCurrent(&context) && (context || select(0));
  }

  std::optional<int> getCurrentOrdinal() const override {
    int current = 0;
    if (!ctxGetDevice(&current))
      return std::nullopt;
    for (int ordinal = 0, device = 0; deviceGet(&device, ordinal); ++ordinal)
      if (device == current)
        return ordinal;
    return std::nullopt;
  }

  std::optional<uint64_t> getContextId() const override {
    unsigned long long id = 0;
    return ctxGetId(nullptr, &id) ? std::optional(id) : std::nullopt;
  }

  void *loadModule(const void *binary) const override {
    std::array<char, 4096> log{};
    std::array options = {kJitErrorLogBuffer, kJitErrorLogBufferSizeBytes};
    std::array values = {static_cast<void *>(log.data()),
                         std::bit_cast<void *>(log.size() - 1)};
    void *module = nullptr;
    int result = moduleLoadData.raw(&module, binary, options.size(),
                                    options.data(), values.data());
    if (result != 0 && log.front() != '\0')
      fail(std::string("the driver cannot load the kernels: ") + log.data());
    return check(moduleLoadData.name, result) ? module : nullptr;
  }

  void *findKernel(void *module, const char *name, int64_t sharedBytes,
                   int64_t minRegisters) const override {
    void *kernel = nullptr;
    int registers = 0;
    if (!moduleGetFunction(&kernel, module, name) ||
        !funcGetAttribute(&registers, kFunctionNumRegs, kernel) ||
        !funcSetAttribute(kernel, kFunctionMaxDynamicSharedSizeBytes,
                          static_cast<int>(sharedBytes)))
      return nullptr;
    if (registers >= minRegisters)
      return kernel;
    fail(std::string(name) + " would hang: its roles share out " +
         std::to_string(minRegisters) +
         " registers a thread, but it was assembled with " +
         std::to_string(registers) + "; disable roles");
    return nullptr;
  }

  int64_t countResidentClusters(void *kernel,
                                const LaunchShape &shape) const override {
    int count = 0;
    if (shape.countClusterBlocks() != 1) {
      LaunchShape plain = shape;
      plain.isEarly = 0;
      CudaLaunch config(plain, nullptr);
      maxActiveClusters(&count, kernel, &config);
      return count;
    }
    int device = 0;
    int multiprocessors = 0;
    if (ctxGetDevice(&device) &&
        deviceGetAttribute(&multiprocessors, kDeviceMultiprocessorCount,
                           device))
      maxActiveBlocks(&count, kernel, static_cast<int>(shape.threads),
                      shape.sharedBytes);
    return int64_t{count} * multiprocessors;
  }

  void launch(void *kernel, const LaunchShape &shape, void *stream,
              void **parameters) const override {
    static const bool capturesEarlyLaunches = [&] {
      int version = 0;
      return driverGetVersion(&version) && version >= kFirstToCaptureEarly;
    }();
    LaunchShape own = shape;
    own.isEarly = shape.isEarly && capturesEarlyLaunches;
    CudaLaunch config(own, stream);
    launchKernel(&config, kernel, parameters, nullptr);
  }

  static constexpr int kFloat32 = 7;
  static constexpr int kL2Promotion128B = 2;
  Function<TileTensorMap *, int, uint32_t, void *, const uint64_t *,
           const uint64_t *, const uint32_t *, const uint32_t *, int, int, int,
           int>
      tensorMapEncodeTiled{this, "cuTensorMapEncodeTiled"};

private:
  bool wasStartedElsewhere() const override {
    void *context = nullptr;
    return ctxGetCurrent.raw(&context) != kErrorNotInitialized;
  }

  /// Retains the context for good, as the CUDA runtime does, and again after
  /// the GPU has been reset.
  void *getPrimaryContext(int ordinal) const {
    int device = 0;
    unsigned flags = 0;
    int isActive = 0;
    if (!deviceGet(&device, ordinal) ||
        !primaryCtxGetState(device, &flags, &isActive))
      return nullptr;
    static std::mutex mutex;
    static std::map<int, void *> contexts;
    std::scoped_lock lock(mutex);
    void *&context = contexts[ordinal];
    return (context && isActive) || primaryCtxRetain(&context, device)
               ? context
               : nullptr;
  }

  /// Graphs have programmatic dependencies from CUDA 12.3 on.
  static constexpr int kFirstToCaptureEarly = 12030;
  static constexpr int kErrorNotInitialized = 3;
  static constexpr int kDeviceMultiprocessorCount = 16;
  static constexpr int kDeviceL2CacheSize = 38;
  static constexpr int kDeviceComputeCapabilityMajor = 75;
  static constexpr int kDeviceComputeCapabilityMinor = 76;
  static constexpr int kDeviceMaxSharedMemoryPerBlockOptin = 97;
  static constexpr int kFunctionNumRegs = 4;
  static constexpr int kFunctionMaxDynamicSharedSizeBytes = 8;
  static constexpr int kJitErrorLogBuffer = 5;
  static constexpr int kJitErrorLogBufferSizeBytes = 6;

  Function<int *> driverGetVersion{this, "cuDriverGetVersion"};
  Function<int *, int> deviceGet{this, "cuDeviceGet"};
  Function<char *, int, int> deviceGetName{this, "cuDeviceGetName"};
  Function<int *, int, int> deviceGetAttribute{this, "cuDeviceGetAttribute"};
  Function<void **, int> primaryCtxRetain{this, "cuDevicePrimaryCtxRetain"};
  Function<int, unsigned *, int *> primaryCtxGetState{
      this, "cuDevicePrimaryCtxGetState"};
  Function<void *> ctxPushCurrent{this, "cuCtxPushCurrent_v2"};
  Function<void **> ctxPopCurrent{this, "cuCtxPopCurrent_v2"};
  Function<void **> ctxGetCurrent{this, "cuCtxGetCurrent"};
  Function<void *> ctxSetCurrent{this, "cuCtxSetCurrent"};
  Function<int *> ctxGetDevice{this, "cuCtxGetDevice"};
  Function<void *, unsigned long long *> ctxGetId{this, "cuCtxGetId"};
  Function<void **, const void *, unsigned, int *, void **> moduleLoadData{
      this, "cuModuleLoadDataEx"};
  Function<int *, int, void *> funcGetAttribute{this, "cuFuncGetAttribute"};
  Function<void *, int, int> funcSetAttribute{this, "cuFuncSetAttribute"};
  Function<int *, void *, int, size_t> maxActiveBlocks{
      this, "cuOccupancyMaxActiveBlocksPerMultiprocessor"};
  Function<int *, void *, const CudaLaunch *> maxActiveClusters{
      this, "cuOccupancyMaxActiveClusters"};
  Function<const CudaLaunch *, void *, void **, void **> launchKernel{
      this, "cuLaunchKernelEx"};
};
} // namespace

const Driver &tile::getCuda() {
  static const Cuda cuda;
  return cuda;
}

void tile::tileEncodeTensorMap(TileTensorMap *map, void *data, int64_t type,
                               int64_t rank, const int64_t *sizes,
                               const int64_t *strides, const int64_t *box,
                               int64_t swizzleBytes) {
  const auto *cuda =
      static_cast<const Cuda *>(Driver::getReady(Vendor::Nvidia));
  if (hasFailed())
    return;
  int64_t elementBytes = getTypeBytes(type);
  // The driver lists the innermost dimension first, and omits its stride.
  std::array<uint64_t, TILE_MAX_RANK> dims{};
  std::array<uint64_t, TILE_MAX_RANK> strideBytes{};
  std::array<uint32_t, TILE_MAX_RANK> boxDims{};
  std::array<uint32_t, TILE_MAX_RANK> steps{};
  for (int64_t dim = 0; dim < rank; ++dim) {
    int64_t own = rank - 1 - dim;
    dims[dim] = sizes[own];
    strideBytes[dim] = strides[own] * elementBytes;
    boxDims[dim] = box[own];
    steps[dim] = 1;
  }
  // TMA adds only f32, so of other types only the size matters: UINT8, UINT16,
  // UINT32 and UINT64 are 0, 1, 2 and 4.
  int dataType =
      type == TILE_F32 ? Cuda::kFloat32 : static_cast<int>(elementBytes / 2);
  // Swizzles of 32, 64 and 128 bytes are 1, 2 and 3.
  auto swizzle = static_cast<int>(
      std::bit_width(static_cast<uint64_t>(swizzleBytes / 32)));
  cuda->tensorMapEncodeTiled(map, dataType, rank, data, dims.data(),
                             &strideBytes[1], boxDims.data(), steps.data(),
                             /*interleave=*/0, swizzle, Cuda::kL2Promotion128B,
                             /*oobFill=*/0);
}
