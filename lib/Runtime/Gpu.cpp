//===- Gpu.cpp - Memory and timing on one GPU -----------------------------===//

#include "Tile/Runtime/Gpu.h"

#include "Driver.h"

using namespace mlir::tile;

std::string GpuFacts::describe() const {
  if (!architecture.empty())
    return "the " + name + " is a " + architecture;
  return "the " + name + " has compute capability " +
         std::to_string(computeCapability / 10) + "." +
         std::to_string(computeCapability % 10);
}

std::unique_ptr<Gpu> Gpu::open(Vendor vendor, int ordinal) {
  const Driver *driver = Driver::get(vendor);
  const GpuFacts *facts = driver ? driver->getFacts(ordinal) : nullptr;
  std::optional<int> previous = facts ? driver->enter(ordinal) : std::nullopt;
  return std::unique_ptr<Gpu>(previous ? new Gpu(*driver, *facts, *previous)
                                       : nullptr);
}

Gpu::~Gpu() { driver.leave(previous); }

/// Owns what `create` puts in its argument.
template <typename Destroy, typename Create>
static Gpu::Handle own(const Destroy &destroy, Create create) {
  void *handle = nullptr;
  return {create(&handle) ? handle : nullptr, destroy.raw};
}

Gpu::Handle Gpu::allocate(int64_t bytes) const {
  return own(driver.memFree,
             [&](void **memory) { return driver.memAlloc(memory, bytes); });
}

bool Gpu::upload(void *to, const void *from, int64_t bytes) const {
  return bytes == 0 || driver.memcpyHtoD(to, from, bytes);
}

bool Gpu::download(void *to, const void *from, int64_t bytes) const {
  return bytes == 0 || driver.memcpyDtoH(to, from, bytes);
}

bool Gpu::synchronize() const { return driver.synchronize(); }

std::vector<double> Gpu::time(const std::function<bool(void *)> &work,
                              int rounds) const {
  Handle stream = own(driver.streamDestroy, [&](void **made) {
    return driver.streamCreate(made, 0);
  });
  if (!stream ||
      !driver.streamBeginCapture(stream.get(), Driver::kCaptureModeThreadLocal))
    return {};
  bool isQueued = work(stream.get());
  Handle graph = own(driver.graphDestroy, [&](void **made) {
    return driver.streamEndCapture(stream.get(), made);
  });
  if (!isQueued || !graph)
    return {};
  Handle replay = own(driver.graphExecDestroy, [&](void **made) {
    return driver.graphInstantiate(made, graph.get(), 0);
  });
  auto createEvent = [&](void **made) { return driver.eventCreate(made, 0); };
  Handle start = own(driver.eventDestroy, createEvent);
  Handle end = own(driver.eventDestroy, createEvent);
  if (!replay || !start || !end)
    return {};

  std::vector<double> seconds;
  for (int round = 0; round < rounds; ++round) {
    // The first replay keeps the GPU busy while the timed one is submitted.
    float milliseconds = 0;
    if (!driver.graphLaunch(replay.get(), stream.get()) ||
        !driver.eventRecord(start.get(), stream.get()) ||
        !driver.graphLaunch(replay.get(), stream.get()) ||
        !driver.eventRecord(end.get(), stream.get()) || !synchronize() ||
        !driver.eventElapsedTime(&milliseconds, start.get(), end.get()))
      return {};
    seconds.push_back(milliseconds / 1e3);
  }
  return seconds;
}
