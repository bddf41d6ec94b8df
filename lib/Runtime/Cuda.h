//===- Cuda.h - The CUDA driver, opened at run time -------------*- C++ -*-===//
//
// The declarations follow the CUDA Driver API reference, so that building needs
// no toolkit. Handles and device addresses are all pointer-sized.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_RUNTIME_CUDA_H
#define TILE_LIB_RUNTIME_CUDA_H

#include "Tile/Runtime/Calls.h"

#include <dlfcn.h>

namespace mlir::tile {

/// Records a failure unless `result` is CUDA_SUCCESS.
bool checkCuda(const char *call, int result);

class Cuda {
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  /// The first function that the driver lacks.
  const char *missing = nullptr;

  template <typename... Args>
  struct Function {
    Function(Cuda *driver, const char *name) : name(name) {
      if (driver->library)
        raw = reinterpret_cast<decltype(raw)>(dlsym(driver->library, name));
      if (!raw && !driver->missing)
        driver->missing = name;
    }
    /// Returns whether it succeeded, and records why not.
    bool operator()(Args... args) const {
      return checkCuda(name, raw(args...));
    }

    const char *name;
    int (*raw)(Args...) = nullptr;
  };

public:
  /// The initialised driver, or null with a failure recorded.
  static const Cuda *get();

  static constexpr int kDeviceL2CacheSize = 38;
  static constexpr int kDeviceComputeCapabilityMajor = 75;
  static constexpr int kDeviceComputeCapabilityMinor = 76;
  static constexpr int kDeviceMaxSharedMemoryPerBlockOptin = 97;
  static constexpr int kFunctionNumRegs = 4;
  static constexpr int kFunctionMaxDynamicSharedSizeBytes = 8;
  static constexpr int kJitErrorLogBuffer = 5;
  static constexpr int kJitErrorLogBufferSizeBytes = 6;
  static constexpr int kCaptureModeThreadLocal = 1;
  static constexpr int kL2Promotion128B = 2;

  Function<unsigned> init{this, "cuInit"};
  Function<int, const char **> getErrorString{this, "cuGetErrorString"};
  Function<int *, int> deviceGet{this, "cuDeviceGet"};
  Function<char *, int, int> deviceGetName{this, "cuDeviceGetName"};
  Function<int *, int, int> deviceGetAttribute{this, "cuDeviceGetAttribute"};

  Function<void **, int> primaryCtxRetain{this, "cuDevicePrimaryCtxRetain"};
  Function<void *> ctxPushCurrent{this, "cuCtxPushCurrent_v2"};
  Function<void **> ctxPopCurrent{this, "cuCtxPopCurrent_v2"};
  Function<void *, unsigned long long *> ctxGetId{this, "cuCtxGetId"};
  Function<> ctxSynchronize{this, "cuCtxSynchronize"};

  Function<void **, size_t> memAlloc{this, "cuMemAlloc_v2"};
  Function<void *> memFree{this, "cuMemFree_v2"};
  Function<void **, size_t, void *> memAllocAsync{this, "cuMemAllocAsync"};
  Function<void *, void *> memFreeAsync{this, "cuMemFreeAsync"};
  Function<void *, const void *, size_t> memcpyHtoD{this, "cuMemcpyHtoD_v2"};
  Function<void *, const void *, size_t> memcpyDtoH{this, "cuMemcpyDtoH_v2"};

  Function<void **, const void *, unsigned, int *, void **> moduleLoadData{
      this, "cuModuleLoadDataEx"};
  Function<void **, void *, const char *> moduleGetFunction{
      this, "cuModuleGetFunction"};
  Function<int *, int, void *> funcGetAttribute{this, "cuFuncGetAttribute"};
  Function<void *, int, int> funcSetAttribute{this, "cuFuncSetAttribute"};
  Function<void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
           unsigned, void *, void **, void **>
      launchKernel{this, "cuLaunchKernel"};
  Function<TileTensorMap *, int, uint32_t, void *, const uint64_t *,
           const uint64_t *, const uint32_t *, const uint32_t *, int, int, int,
           int>
      tensorMapEncodeTiled{this, "cuTensorMapEncodeTiled"};

  Function<void **, unsigned> streamCreate{this, "cuStreamCreate"};
  Function<void *> streamDestroy{this, "cuStreamDestroy_v2"};
  Function<void *, int> streamBeginCapture{this, "cuStreamBeginCapture_v2"};
  Function<void *, void **> streamEndCapture{this, "cuStreamEndCapture"};
  Function<void **, void *, unsigned long long> graphInstantiate{
      this, "cuGraphInstantiateWithFlags"};
  Function<void *, void *> graphLaunch{this, "cuGraphLaunch"};
  Function<void *> graphDestroy{this, "cuGraphDestroy"};
  Function<void *> graphExecDestroy{this, "cuGraphExecDestroy"};
  Function<void **, unsigned> eventCreate{this, "cuEventCreate"};
  Function<void *> eventDestroy{this, "cuEventDestroy_v2"};
  Function<void *, void *> eventRecord{this, "cuEventRecord"};
  Function<float *, void *, void *> eventElapsedTime{this,
                                                     "cuEventElapsedTime"};

private:
  Cuda() = default;
  static const Cuda &getInstance();
  friend bool checkCuda(const char *call, int result);
};

} // namespace mlir::tile

#endif // TILE_LIB_RUNTIME_CUDA_H
