//===- Driver.h - A GPU's driver, opened at run time ------------*- C++ -*-===//
//
// The declarations follow the references of the CUDA driver API and of HIP, so
// that building needs no toolkit. Handles and device addresses are all
// pointer-sized. What the two have in common stands here.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_RUNTIME_DRIVER_H
#define TILE_LIB_RUNTIME_DRIVER_H

#include "Tile/Runtime/Calls.h"
#include "Tile/Runtime/Gpu.h"

#include <atomic>
#include <dlfcn.h>
#include <mutex>
#include <optional>
#include <span>

namespace mlir::tile {

/// A function that fails returns false, null or nothing, and records why.
class Driver {
  Vendor vendor;
  void *library;
  const char *absence;
  const char *age;
  /// The first function that the library lacks.
  const char *missing = nullptr;

protected:
  template <typename... Args>
  struct Function {
    Function(Driver *driver, const char *name) : driver(driver), name(name) {
      if (driver->library)
        raw = reinterpret_cast<decltype(raw)>(dlsym(driver->library, name));
      if (!raw && !driver->missing)
        driver->missing = name;
    }
    Function(Driver *driver, const char *inCuda, const char *inHip)
        : Function(driver, driver->vendor == Vendor::Amd ? inHip : inCuda) {}

    bool operator()(Args... args) const {
      return driver->check(name, raw(args...));
    }

    const Driver *driver;
    const char *name;
    int (*raw)(Args...) = nullptr;
  };

  /// `absence` and `age` say what is wrong with no library, and an old one.
  Driver(Vendor vendor, void *library, const char *absence, const char *age)
      : vendor(vendor), library(library), absence(absence), age(age) {}
  /// Whether other code in the process has initialised it, if that can be
  /// asked.
  virtual bool wasStartedElsewhere() const { return false; }
  /// Records a failure unless `result` is 0.
  bool check(const char *call, int result) const;

public:
  /// It initialises the driver, after which a forked child cannot use it.
  static const Driver *get(Vendor vendor);
  /// Whether it is there, and `get` would be the first to initialise it.
  static bool isDormant(Vendor vendor);
  /// The same, with a GPU current on this thread.
  static const Driver *getReady(Vendor vendor);
  /// That of the vendor which the current call has selected, ready.
  static const Driver *getCurrent();
  virtual ~Driver() = default;

  /// Asks once, since every launch needs them.
  const GpuFacts *getFacts(int ordinal) const;
  virtual std::optional<GpuFacts> describe(int ordinal) const = 0;
  /// Makes a GPU current on this thread, unless it is, and gives what `leave`
  /// takes to undo that.
  virtual std::optional<int> enter(int ordinal) const = 0;
  virtual void leave(int previous) const = 0;
  /// Makes a GPU current on this thread for good.
  virtual bool select(int ordinal) const = 0;
  /// Selects the first, unless this thread has one.
  virtual bool selectAny() const = 0;
  virtual std::optional<int> getCurrentOrdinal() const = 0;
  /// A number for the place where modules are now loaded, which no other place
  /// ever has.
  virtual std::optional<uint64_t> getContextId() const = 0;
  virtual void *loadModule(const void *binary) const = 0;
  virtual void *findKernel(void *module, const char *name, int64_t sharedBytes,
                           int64_t minRegisters) const = 0;
  /// How many of the launch's clusters the GPU can run at once.
  virtual int64_t countResidentClusters(void *kernel,
                                        const LaunchShape &shape) const = 0;
  virtual void launch(void *kernel, const LaunchShape &shape, void *stream,
                      void **parameters) const = 0;

  static constexpr int kCaptureModeThreadLocal = 1;
  static constexpr int kCaptureModeRelaxed = 2;
  static constexpr unsigned kEventDisableTiming = 2;
  static constexpr int kPoolReleaseThreshold = 4;
  static constexpr uintptr_t kStreamPerThread = 2;

  /// A CUmemPoolProps or a hipMemPoolProps, for a GPU's own memory.
  struct PoolProperties {
    int pinned = 1;
    int handleTypes = 0;
    int onDevice = 1;
    int ordinal = 0;
    std::array<uint64_t, 9> reserved{};
  };

  Function<unsigned> init{this, "cuInit", "hipInit"};
  Function<int, const char **> getErrorString{this, "cuGetErrorString",
                                              "hipDrvGetErrorString"};
  Function<> synchronize{this, "cuCtxSynchronize", "hipDeviceSynchronize"};

  Function<void **, size_t> memAlloc{this, "cuMemAlloc_v2", "hipMalloc"};
  Function<void *> memFree{this, "cuMemFree_v2", "hipFree"};
  Function<void **, const PoolProperties *> memPoolCreate{
      this, "cuMemPoolCreate", "hipMemPoolCreate"};
  Function<void *, int, void *> memPoolSetAttribute{
      this, "cuMemPoolSetAttribute", "hipMemPoolSetAttribute"};
  Function<void **, size_t, void *, void *> memAllocFromPoolAsync{
      this, "cuMemAllocFromPoolAsync", "hipMallocFromPoolAsync"};
  Function<void *, void *> memFreeAsync{this, "cuMemFreeAsync", "hipFreeAsync"};
  Function<void *, unsigned char, size_t, void *> memsetAsync{
      this, "cuMemsetD8Async", "hipMemsetD8Async"};
  Function<void *, const void *, size_t> memcpyHtoD{this, "cuMemcpyHtoD_v2",
                                                    "hipMemcpyHtoD"};
  Function<void *, const void *, size_t> memcpyDtoH{this, "cuMemcpyDtoH_v2",
                                                    "hipMemcpyDtoH"};

  Function<void **, void *, const char *> moduleGetFunction{
      this, "cuModuleGetFunction", "hipModuleGetFunction"};
  Function<void *> moduleUnload{this, "cuModuleUnload", "hipModuleUnload"};

  Function<void **, unsigned> streamCreate{this, "cuStreamCreate",
                                           "hipStreamCreateWithFlags"};
  Function<void *> streamDestroy{this, "cuStreamDestroy_v2",
                                 "hipStreamDestroy"};
  Function<void *> streamSynchronize{this, "cuStreamSynchronize",
                                     "hipStreamSynchronize"};
  Function<void *, int *> streamIsCapturing{this, "cuStreamIsCapturing",
                                            "hipStreamIsCapturing"};
  Function<int *> exchangeCaptureMode{this, "cuThreadExchangeStreamCaptureMode",
                                      "hipThreadExchangeStreamCaptureMode"};
  Function<void *, int> streamBeginCapture{this, "cuStreamBeginCapture_v2",
                                           "hipStreamBeginCapture"};
  Function<void *, void **> streamEndCapture{this, "cuStreamEndCapture",
                                             "hipStreamEndCapture"};
  Function<void **, void *, unsigned long long> graphInstantiate{
      this, "cuGraphInstantiateWithFlags", "hipGraphInstantiateWithFlags"};
  Function<void *, void *> graphLaunch{this, "cuGraphLaunch", "hipGraphLaunch"};
  Function<void *> graphDestroy{this, "cuGraphDestroy", "hipGraphDestroy"};
  Function<void *> graphExecDestroy{this, "cuGraphExecDestroy",
                                    "hipGraphExecDestroy"};
  Function<void **, unsigned> eventCreate{this, "cuEventCreate",
                                          "hipEventCreateWithFlags"};
  Function<void *> eventDestroy{this, "cuEventDestroy_v2", "hipEventDestroy"};
  Function<void *, void *> eventRecord{this, "cuEventRecord", "hipEventRecord"};
  Function<void *> eventQuery{this, "cuEventQuery", "hipEventQuery"};
  Function<float *, void *, void *> eventElapsedTime{this, "cuEventElapsedTime",
                                                     "hipEventElapsedTime"};

private:
  /// Whether it is all there, and initialised.
  bool isUsable() const;

  mutable std::once_flag starting;
  mutable std::atomic<bool> hasStarted = false;
  mutable int initialized = 0;
};

/// While it lives, this thread may allocate, query events and unload modules
/// even though another stream is being captured. By default each of those
/// fails then, and ruins the capture.
class BesideCaptures {
public:
  explicit BesideCaptures(const Driver &driver) : driver(driver) {
    driver.exchangeCaptureMode.raw(&mode);
  }
  ~BesideCaptures() { driver.exchangeCaptureMode.raw(&mode); }
  BesideCaptures(const BesideCaptures &) = delete;
  BesideCaptures &operator=(const BesideCaptures &) = delete;

private:
  const Driver &driver;
  int mode = Driver::kCaptureModeRelaxed;
};

/// The vendors to try, in order: only one if `tileGpuSelect` has chosen it.
std::span<const Vendor> getCandidateVendors();

/// These open the library, and do no more.
const Driver &getCuda();
const Driver &getHip();

} // namespace mlir::tile

#endif // TILE_LIB_RUNTIME_DRIVER_H
