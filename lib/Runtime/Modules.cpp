//===- Modules.cpp - Binaries that a driver has loaded --------------------===//

#include "Tile/Runtime/Modules.h"

#include "Driver.h"
#include "Tile/Runtime/Status.h"

#include <algorithm>
#include <mutex>
#include <utility>

using namespace mlir;
using namespace mlir::tile;

/// How many retired modules are worth a wait for the GPU.
static constexpr size_t kRetiredBatch = 16;

/// A driver, and its id of a context.
using Context = std::pair<const Driver *, uint64_t>;

struct tile::Binary {
  struct Module {
    void *handle = nullptr;
    bool mayUnload = false;
    std::map<const char *, LoadedKernel> kernels;
  };

  bool isOwned = false;
  std::map<Context, Module> modules;
};

/// It guards all that this file keeps.
static std::mutex mutex;

/// The lists outlast any static owner.
static std::vector<void *> &getRetired(Context context) {
  static auto *retired = new std::map<Context, std::vector<void *>>;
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
        getRetired(context).push_back(module.handle);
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

/// Other threads launch during the wait, since a running kernel may be waiting
/// for one of theirs. A failure is no fault of the launch at hand.
static void unloadRetired(Context context, std::unique_lock<std::mutex> &lock) {
  const Driver &driver = *context.first;
  if (getRetired(context).size() < kRetiredBatch || mayBeCapturing(driver))
    return;
  std::vector<void *> batch = std::exchange(getRetired(context), {});
  lock.unlock();
  if (driver.synchronize.raw() == 0)
    for (void *module : std::exchange(batch, {}))
      driver.moduleUnload.raw(module);
  lock.lock();
  std::ranges::copy(batch, std::back_inserter(getRetired(context)));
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
  Binary::Module &module = binary.modules[context];
  if (!module.handle)
    unloadRetired(context, lock);
  // Another thread may have loaded it meanwhile.
  if (!module.handle) {
    module.handle = driver.loadModule(image);
    module.mayUnload = binary.isOwned;
  }
  module.mayUnload = module.mayUnload && !mayBeCapturing(driver);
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
