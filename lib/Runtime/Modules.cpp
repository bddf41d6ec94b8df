//===- Modules.cpp - Binaries that a driver has loaded --------------------===//

#include "Tile/Runtime/Modules.h"

#include "Driver.h"
#include "Tile/Runtime/Status.h"

#include <algorithm>
#include <list>
#include <mutex>
#include <set>
#include <utility>

using namespace mlir;
using namespace mlir::tile;

/// How many finished modules are worth unloading, which stalls until the GPU is
/// idle.
static constexpr ptrdiff_t kRetiredBatch = 16;

/// A driver, and its id of a context.
using Context = std::pair<const Driver *, uint64_t>;

namespace {
struct Module {
  void *handle = nullptr;
  bool mayUnload = false;
  std::map<const char *, LoadedKernel> kernels;
  /// Those on which its kernels have run, and no event follows them yet.
  std::set<const void *> streams;
  std::vector<void *> events;
};
} // namespace

struct tile::Binary {
  bool isOwned = false;
  std::map<Context, Module> modules;
};

/// It guards all that this file keeps.
static std::mutex mutex;

/// The lists outlast any static owner.
static std::list<Module> &getRetired(Context context) {
  static auto *retired = new std::map<Context, std::list<Module>>;
  return (*retired)[context];
}

ModuleOwner *&ModuleOwner::getCurrent() {
  static thread_local ModuleOwner *current = nullptr;
  return current;
}

ModuleOwner::ModuleOwner() = default;

ModuleOwner::~ModuleOwner() {
  std::scoped_lock lock(mutex);
  for (const std::unique_ptr<Binary> &binary : binaries)
    for (const auto &[context, module] : binary->modules)
      if (module.handle && module.mayUnload)
        getRetired(context).push_back(module);
}

static Binary *createBinary() {
  auto *binary = new Binary;
  if (ModuleOwner *owner = ModuleOwner::getCurrent()) {
    binary->isOwned = true;
    owner->binaries.emplace_back(binary);
  }
  return binary;
}

static bool mayBeCapturing(const Driver &driver) {
  int status = 0;
  return driver.streamIsCapturing.raw(getCurrentStream(), &status) != 0 ||
         status != 0;
}

/// One handle stands for a different stream in each thread.
static const void *identifyStream() {
  static thread_local char ownStream;
  void *stream = getCurrentStream();
  return reinterpret_cast<uintptr_t>(stream) == Driver::kStreamPerThread
             ? &ownStream
             : stream;
}

/// Whether all its kernels have ended.
static bool hasFinished(const Driver &driver, Module &module) {
  if (void *event = nullptr;
      module.streams.contains(identifyStream()) &&
      driver.eventCreate.raw(&event, Driver::kEventDisableTiming) == 0) {
    module.events.push_back(event);
    if (driver.eventRecord.raw(event, getCurrentStream()) == 0)
      module.streams.erase(identifyStream());
  }
  std::erase_if(module.events, [&](void *event) {
    return driver.eventQuery.raw(event) == 0 &&
           driver.eventDestroy.raw(event) == 0;
  });
  return module.streams.empty() && module.events.empty();
}

/// Other threads launch while it unloads, since a running kernel may be waiting
/// for one of theirs. A failure is no fault of the launch at hand.
static void unloadRetired(Context context, std::unique_lock<std::mutex> &lock) {
  const Driver &driver = *context.first;
  std::list<Module> &retired = getRetired(context);
  if (retired.empty() || mayBeCapturing(driver))
    return;
  BesideCaptures scope(driver);
  auto finished = std::ranges::partition(
      retired, [&](Module &each) { return !hasFinished(driver, each); });
  if (std::ranges::distance(finished) < kRetiredBatch)
    return;
  std::list<Module> batch;
  batch.splice(batch.end(), retired, finished.begin(), finished.end());
  lock.unlock();
  for (const Module &module : batch)
    driver.moduleUnload.raw(module.handle);
  lock.lock();
}

LoadedKernel *tile::loadKernel(const Driver &driver, void **cache,
                               const void *image, const char *name,
                               const LaunchShape &shape) {
  std::optional<uint64_t> id = driver.getContextId();
  if (!id)
    return nullptr;
  Context context(&driver, *id);
  std::unique_lock lock(mutex);
  if (!*cache)
    *cache = createBinary();
  auto &binary = *static_cast<Binary *>(*cache);
  Module &module = binary.modules[context];
  if (!module.handle)
    unloadRetired(context, lock);
  // Another thread may have loaded it meanwhile.
  if (!module.handle) {
    module.handle = driver.loadModule(image);
    module.mayUnload = binary.isOwned;
  }
  module.mayUnload = module.mayUnload && !mayBeCapturing(driver);
  if (module.mayUnload)
    module.streams.insert(identifyStream());
  LoadedKernel &kernel = module.kernels[name];
  if (module.handle && !kernel.handle)
    kernel.handle = driver.findKernel(module.handle, name, shape.sharedBytes,
                                      shape.minRegisters);
  return hasFailed() ? nullptr : &kernel;
}

int64_t LoadedKernel::countResidentClusters(const Driver &driver,
                                            const LaunchShape &shape) {
  std::scoped_lock lock(mutex);
  int64_t &clusters = residents[shape.chooseClusterBlocks()];
  if (clusters == 0)
    clusters = driver.countResidentClusters(handle, shape.inOneRow(1));
  return std::max<int64_t>(clusters, 1);
}
