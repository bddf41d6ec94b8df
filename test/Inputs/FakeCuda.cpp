//===- FakeCuda.cpp - A CUDA driver that runs nothing ---------------------===//
//
// Built as libcuda.so.1, it prints what the runtime asks of it, so that tests
// can see that without a GPU. FAKE_CUDA_MAJOR, FAKE_CUDA_REGISTERS,
// FAKE_CUDA_SMS and FAKE_CUDA_VERSION change what it reports. With
// FAKE_CUDA_SECOND_MAJOR it has a second GPU.
//
// A launch takes 100 us, and FAKE_CUDA_BLOCK_US more for each block. One with
// as many blocks as FAKE_CUDA_FAULT, FAKE_CUDA_HANG or FAKE_CUDA_EXIT says does
// that. A fault lasts as long as the process, as a real one does.
//
//===----------------------------------------------------------------------===//

#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <list>
#include <optional>
#include <span>
#include <sstream>
#include <string>
#include <unistd.h>
#include <vector>

static int getSetting(const char *name, int otherwise) {
  const char *text = std::getenv(name);
  return text ? std::stoi(text) : otherwise;
}

template <typename T>
static int give(T *place, T value) {
  *place = value;
  return 0;
}

static int giveHandle(void **place) {
  static int anything;
  return give<void *>(place, &anything);
}

template <typename T>
static void print(const char *name, const T *values, size_t count) {
  std::cerr << " " << name;
  for (T value : std::span(values, count))
    std::cerr << " " << value;
}

/// A context is its GPU's number plus 1. A green one has more bits above those.
static constexpr uintptr_t kGpuMask = 15;
// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
static thread_local std::vector<uintptr_t> contexts = {0};
static constexpr int kNotInitialized = 3;
static constexpr int kInvalidContext = 201;
static constexpr int kNotReady = 600;
static constexpr int kIllegalAddress = 700;
static constexpr int kUnsupportedInCapture = 900;

/// Each module and each allocation takes a MiB.
static std::atomic<size_t> freeMiB = 80 << 10;
static std::atomic<bool> isInitialized = false;
static std::atomic<bool> isReset = false;
static std::atomic<uintptr_t> resets = 0;
static std::atomic<int (*)()> unloadHook = nullptr;
/// The stream that this thread is capturing.
static thread_local std::optional<uintptr_t> capturing;
static std::atomic<int> captures = 0;
static std::atomic<bool> isCaptureRuined = false;
static thread_local int captureMode = 0;
static std::atomic<uintptr_t> launches = 0;
static std::atomic<uintptr_t> finishedLaunches = 0;
static std::atomic<int> fault = 0;
/// In microseconds. A graph's handle is its time plus 1.
static thread_local uintptr_t captured = 0;
static thread_local uintptr_t replayed = 0;

static void runBlocks(int64_t blocks) {
  captured += 100 + blocks * getSetting("FAKE_CUDA_BLOCK_US", 0);
  if (blocks == getSetting("FAKE_CUDA_FAULT", 0))
    fault = kIllegalAddress;
  if (blocks == getSetting("FAKE_CUDA_EXIT", 0))
    _exit(3);
  while (blocks == getSetting("FAKE_CUDA_HANG", 0))
    pause();
}

/// For a call that only a relaxed thread may make during a capture.
static bool disturbsCapture() {
  constexpr int kRelaxed = 2;
  if (captures == 0 || captureMode == kRelaxed)
    return false;
  return isCaptureRuined = true;
}

static int countMultiprocessors() { return getSetting("FAKE_CUDA_SMS", 10000); }

namespace {
struct Module;
struct Function {
  Module *module;
  std::string name;
};
struct Module {
  std::list<Function> functions;
  std::atomic<bool> isCaptured = false;
  std::atomic<uintptr_t> lastLaunch = 0;
};
struct LaunchAttribute {
  int id;
  alignas(8) std::array<unsigned, 16> value;
};
struct LaunchConfig {
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  unsigned sharedBytes;
  uintptr_t stream;
  const LaunchAttribute *attributes;
  unsigned attributeCount;
};
} // namespace

extern "C" {

int cuInit() {
  isInitialized = true;
  return 0;
}
int cuDriverGetVersion(int *version) {
  return give(version, getSetting("FAKE_CUDA_VERSION", 13000));
}
int cuGetErrorString(int, const char **text) {
  return give(text, "a fake error");
}
int cuDeviceGet(int *device, int ordinal) {
  int count = getSetting("FAKE_CUDA_SECOND_MAJOR", 0) == 0 ? 1 : 2;
  return ordinal >= 0 && ordinal < count ? give(device, ordinal) : 101;
}
int cuDeviceGetName(char *name, int length) {
  std::strncpy(name, "Fake GPU", length);
  return 0;
}
int cuDeviceGetAttribute(int *value, int attribute, int device) {
  const char *major =
      device == 0 ? "FAKE_CUDA_MAJOR" : "FAKE_CUDA_SECOND_MAJOR";
  if (attribute == 16)
    return give(value, countMultiprocessors());
  if (attribute == 97)
    return give(value, 227 * 1024);
  return give(value, attribute == 75 ? getSetting(major, 9) : 0);
}

int cuDevicePrimaryCtxGetState(int, unsigned *, int *isActive) {
  return give<int>(isActive, !isReset);
}
int cuDevicePrimaryCtxReset_v2() {
  isReset = true;
  ++resets;
  return 0;
}
int cuDevicePrimaryCtxRetain(uintptr_t *context, int device) {
  isReset = false;
  return give<uintptr_t>(context, device + 1);
}
int cuCtxPushCurrent_v2(uintptr_t context) {
  if (isReset)
    return kInvalidContext;
  contexts.push_back(context);
  return 0;
}
int cuCtxPopCurrent_v2() {
  contexts.pop_back();
  return 0;
}
int cuCtxSetCurrent(uintptr_t context) {
  return give(&contexts.back(), context);
}
int cuCtxGetCurrent(uintptr_t *context) {
  return isInitialized ? give(context, contexts.back()) : kNotInitialized;
}
int cuCtxGetDevice(int *device) {
  return contexts.back() == 0
             ? kInvalidContext
             : give(device, static_cast<int>((contexts.back() & kGpuMask) - 1));
}
int cuCtxGetId(void *, uintptr_t *id) {
  return contexts.back() == 0 || isReset
             ? kInvalidContext
             : give(id, contexts.back() + (resets << 8));
}
/// The next unloading of a module calls `hook` in its place.
void fakeNextUnload(int (*hook)()) { unloadHook = hook; }
int cuCtxSynchronize() {
  isCaptureRuined = isCaptureRuined || captures != 0;
  return captures != 0 ? kUnsupportedInCapture : fault.load();
}

int cuMemGetInfo_v2(size_t *bytes) { return give(bytes, freeMiB << 20); }
int cuMemAlloc_v2(void **memory, size_t bytes) {
  --freeMiB;
  return posix_memalign(memory, 256, bytes);
}
int cuMemFree_v2(void *memory) {
  ++freeMiB;
  std::free(memory);
  return 0;
}
int cuMemPoolCreate(void **pool) { return giveHandle(pool); }
int cuMemPoolSetAttribute() { return 0; }
int cuMemAllocFromPoolAsync(void **memory, size_t bytes) {
  if (disturbsCapture())
    return kUnsupportedInCapture;
  std::cerr << "allocate " << bytes << "\n";
  return cuMemAlloc_v2(memory, bytes);
}
int cuMemFreeAsync(void *memory) {
  std::cerr << "free\n";
  return cuMemFree_v2(memory);
}
int cuMemcpyHtoD_v2(void *to, const void *from, size_t bytes) {
  std::memcpy(to, from, bytes);
  return 0;
}
int cuMemcpyDtoH_v2(void *to, const void *from, size_t bytes) {
  return cuMemcpyHtoD_v2(to, from, bytes);
}

int cuModuleLoadDataEx(Module **module, const char *image) {
  const char *target = std::strstr(image, ".target sm_");
  std::cerr << (target
                    ? "load ptx " +
                          std::string(target, std::strcspn(target, "\n")) + "\n"
                    : "load cubin\n");
  --freeMiB;
  return give(module, new Module);
}
/// It refuses where a real one would leave a kernel without its code.
int cuModuleUnload(Module *module) {
  if (auto *hook = unloadHook.exchange(nullptr))
    return hook();
  if (disturbsCapture())
    return kUnsupportedInCapture;
  if (module->lastLaunch > finishedLaunches || module->isCaptured)
    return kNotReady;
  ++freeMiB;
  delete module;
  return 0;
}
int cuModuleGetFunction(Function **function, Module *module, const char *name) {
  return give(function,
              &module->functions.emplace_back(Function{module, name}));
}
int cuFuncGetAttribute(int *value) {
  return give(value, getSetting("FAKE_CUDA_REGISTERS", 255));
}
int cuFuncSetAttribute() { return 0; }

int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks) {
  return give(blocks, 1);
}
int cuOccupancyMaxActiveClusters(int *clusters) {
  return give(clusters, countMultiprocessors() / 2 - 1);
}

int cuLaunchKernelEx(const LaunchConfig *config, const Function *function) {
  if (capturing == config->stream)
    function->module->isCaptured = true;
  function->module->lastLaunch = ++launches;
  auto [x, y, z] = config->grid;
  // In one piece, since several threads may launch.
  std::ostringstream line;
  line << "launch " << function->name << " grid " << x << " " << y << " " << z
       << " threads " << config->block[0] << " shared " << config->sharedBytes
       << " stream " << config->stream;
  if (contexts.back() > kGpuMask)
    line << " green";
  for (const LaunchAttribute &each :
       std::span(config->attributes, config->attributeCount)) {
    if (each.id == 4)
      line << " cluster " << each.value[0] << " " << each.value[1] << " "
           << each.value[2];
    if (each.id == 6 && each.value[0] != 0)
      line << " early";
  }
  std::cerr << line.str() + "\n";
  runBlocks(int64_t{x} * y * z);
  return 0;
}

int cuLaunchKernel(const Function *function, unsigned x, unsigned y, unsigned z,
                   unsigned threads, unsigned, unsigned, unsigned sharedBytes,
                   uintptr_t stream) {
  LaunchConfig config{{x, y, z}, {threads, 1, 1}, sharedBytes,
                      stream,    nullptr,         0};
  return cuLaunchKernelEx(&config, function);
}

int cuTensorMapEncodeTiled(void *map, int type, uint32_t rank, void *data,
                           const uint64_t *sizes, const uint64_t *strides,
                           const uint32_t *box, const uint32_t *, int,
                           int swizzle) {
  if (contexts.back() == 0)
    return kInvalidContext;
  std::cerr << "map type " << type;
  print("sizes", sizes, rank);
  print("strides", strides, rank - 1);
  print("box", box, rank);
  std::cerr << " swizzle " << swizzle << "\n";
  return reinterpret_cast<uintptr_t>(map) % 64 == 0 &&
                 reinterpret_cast<uintptr_t>(data) % 16 == 0
             ? 0
             : 1;
}

int cuStreamCreate(uintptr_t *stream) {
  static std::atomic<uintptr_t> last = 1000;
  return give(stream, ++last);
}
int cuStreamSynchronize() { return 0; }
int cuMemsetD8Async() { return 0; }
int cuStreamDestroy_v2() { return 0; }
int cuStreamIsCapturing(uintptr_t stream, int *status) {
  return give<int>(status, capturing == stream);
}
int cuThreadExchangeStreamCaptureMode(int *mode) {
  std::swap(*mode, captureMode);
  return 0;
}
int cuStreamBeginCapture_v2(uintptr_t stream) {
  capturing = stream;
  ++captures;
  return give<uintptr_t>(&captured, 1);
}
int cuStreamEndCapture(void *, uintptr_t *graph) {
  capturing.reset();
  --captures;
  return isCaptureRuined.exchange(false) ? kUnsupportedInCapture
                                         : give(graph, captured);
}
int cuGraphInstantiateWithFlags(uintptr_t *replay, uintptr_t graph) {
  return give(replay, graph);
}
int cuGraphLaunch(uintptr_t replay) { return give(&replayed, replay - 1); }
int cuGraphDestroy() { return 0; }
int cuGraphExecDestroy() { return 0; }
/// An event holds the number of the last launch before it.
int cuEventCreate(uintptr_t **event) { return give(event, new uintptr_t(0)); }
int cuEventDestroy_v2(const uintptr_t *event) {
  delete event;
  return 0;
}
int cuEventRecord(uintptr_t *event) { return give(event, launches.load()); }
/// Work ends only when somebody has asked once whether it has.
int cuEventQuery(const uintptr_t *event) {
  if (disturbsCapture())
    return kUnsupportedInCapture;
  if (*event <= finishedLaunches)
    return 0;
  finishedLaunches = *event;
  return kNotReady;
}
int cuEventElapsedTime(float *milliseconds) {
  return give(milliseconds, static_cast<float>(replayed) / 1000);
}

} // extern "C"
