//===- Gpu.cpp - Memory and timing on one GPU -----------------------------===//

#include "Tile/Runtime/Gpu.h"

#include "Cuda.h"

#include <map>
#include <mutex>

using namespace mlir::tile;

/// Retains the context once and for good, as the CUDA runtime does.
static void *getPrimaryContext(const Cuda &cuda, int device) {
  static std::mutex mutex;
  static std::map<int, void *> contexts;
  std::scoped_lock lock(mutex);
  void *&context = contexts[device];
  if (!context)
    cuda.primaryCtxRetain(&context, device);
  return context;
}

std::unique_ptr<Gpu> Gpu::open(int ordinal) {
  const Cuda *cuda = Cuda::get();
  int device = 0;
  if (!cuda || !cuda->deviceGet(&device, ordinal))
    return nullptr;
  void *context = getPrimaryContext(*cuda, device);
  if (!context || !cuda->ctxPushCurrent(context))
    return nullptr;
  return std::unique_ptr<Gpu>(new Gpu(*cuda, device));
}

Gpu::~Gpu() {
  void *context = nullptr;
  cuda.ctxPopCurrent.raw(&context);
}

int Gpu::getAttribute(int attribute) const {
  int value = 0;
  cuda.deviceGetAttribute(&value, attribute, device);
  return value;
}

std::string Gpu::getName() const {
  std::array<char, 256> name{};
  cuda.deviceGetName(name.data(), name.size() - 1, device);
  return name.data();
}

int Gpu::getComputeCapability() const {
  return 10 * getAttribute(Cuda::kDeviceComputeCapabilityMajor) +
         getAttribute(Cuda::kDeviceComputeCapabilityMinor);
}

int64_t Gpu::getL2Bytes() const {
  return getAttribute(Cuda::kDeviceL2CacheSize);
}

int64_t Gpu::getSharedBytesPerBlock() const {
  return getAttribute(Cuda::kDeviceMaxSharedMemoryPerBlockOptin);
}

/// Owns what `create` puts in its argument.
template <auto Destroy, typename Create>
static Gpu::Handle own(Create create) {
  void *handle = nullptr;
  return {create(&handle) ? handle : nullptr,
          [](void *owned) { (Cuda::get()->*Destroy).raw(owned); }};
}

Gpu::Handle Gpu::allocate(int64_t bytes) const {
  return own<&Cuda::memFree>(
      [&](void **memory) { return cuda.memAlloc(memory, bytes); });
}

bool Gpu::upload(void *to, const void *from, int64_t bytes) const {
  return bytes == 0 || cuda.memcpyHtoD(to, from, bytes);
}

bool Gpu::download(void *to, const void *from, int64_t bytes) const {
  return bytes == 0 || cuda.memcpyDtoH(to, from, bytes);
}

bool Gpu::synchronize() const { return cuda.ctxSynchronize(); }

std::vector<double> Gpu::time(const std::function<bool(void *)> &work,
                              int rounds) const {
  Handle stream = own<&Cuda::streamDestroy>(
      [&](void **made) { return cuda.streamCreate(made, 0); });
  if (!stream ||
      !cuda.streamBeginCapture(stream.get(), Cuda::kCaptureModeThreadLocal))
    return {};
  bool isQueued = work(stream.get());
  Handle graph = own<&Cuda::graphDestroy>(
      [&](void **made) { return cuda.streamEndCapture(stream.get(), made); });
  if (!isQueued || !graph)
    return {};
  Handle replay = own<&Cuda::graphExecDestroy>(
      [&](void **made) { return cuda.graphInstantiate(made, graph.get(), 0); });
  auto createEvent = [&](void **made) { return cuda.eventCreate(made, 0); };
  Handle start = own<&Cuda::eventDestroy>(createEvent);
  Handle end = own<&Cuda::eventDestroy>(createEvent);
  if (!replay || !start || !end)
    return {};

  std::vector<double> seconds;
  for (int round = 0; round < rounds; ++round) {
    // The first replay keeps the GPU busy while the timed one is submitted.
    float milliseconds = 0;
    if (!cuda.graphLaunch(replay.get(), stream.get()) ||
        !cuda.eventRecord(start.get(), stream.get()) ||
        !cuda.graphLaunch(replay.get(), stream.get()) ||
        !cuda.eventRecord(end.get(), stream.get()) || !synchronize() ||
        !cuda.eventElapsedTime(&milliseconds, start.get(), end.get()))
      return {};
    seconds.push_back(milliseconds / 1e3);
  }
  return seconds;
}
