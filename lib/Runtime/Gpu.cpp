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

const GpuFacts *Gpu::findFacts(Vendor vendor, int ordinal) {
  const Driver *driver = Driver::get(vendor);
  return driver ? driver->getFacts(ordinal) : nullptr;
}

bool Gpu::isDriverDormant(Vendor vendor) { return Driver::isDormant(vendor); }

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

static Gpu::Handle createStream(const Driver &driver) {
  return own(driver.streamDestroy,
             [&](void **made) { return driver.streamCreate(made, 0); });
}

Gpu::Handle Gpu::capture(const std::function<bool(void *)> &work) const {
  return own(driver.graphExecDestroy, [&](void **replay) {
    Handle stream = createStream(driver);
    if (!stream || !driver.streamBeginCapture(stream.get(),
                                              Driver::kCaptureModeThreadLocal))
      return false;
    bool isQueued = work(stream.get());
    Handle graph = own(driver.graphDestroy, [&](void **made) {
      return driver.streamEndCapture(stream.get(), made);
    });
    return isQueued && graph && driver.graphInstantiate(replay, graph.get(), 0);
  });
}

std::optional<double> Gpu::time(const Handle &graph) const {
  Handle stream = createStream(driver);
  auto createEvent = [&](void **made) { return driver.eventCreate(made, 0); };
  Handle start = own(driver.eventDestroy, createEvent);
  Handle end = own(driver.eventDestroy, createEvent);
  // The first replay keeps the GPU busy while the timed one is submitted.
  float milliseconds = 0;
  if (!stream || !start || !end ||
      !driver.graphLaunch(graph.get(), stream.get()) ||
      !driver.eventRecord(start.get(), stream.get()) ||
      !driver.graphLaunch(graph.get(), stream.get()) ||
      !driver.eventRecord(end.get(), stream.get()) || !synchronize() ||
      !driver.eventElapsedTime(&milliseconds, start.get(), end.get()))
    return std::nullopt;
  return milliseconds / 1e3;
}
