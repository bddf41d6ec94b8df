//===- Launch.cpp - Modules and launches ----------------------------------===//

#include "Driver.h"
#include "Tile/Runtime/Calls.h"
#include "Tile/Runtime/Status.h"
#include "Tile/Runtime/Tensor.h"

#include <algorithm>
#include <map>
#include <mutex>

using namespace mlir;
using namespace mlir::tile;

namespace {
/// A binary in one context. It is never unloaded: a graph may still hold it.
struct Module {
  void *handle = nullptr;
  std::map<const char *, void *> kernels;
};
/// By the context's id.
using Modules = std::map<uint64_t, Module>;
} // namespace

static void *findKernel(const Driver &driver, void **cache, const void *binary,
                        const char *name, int64_t sharedBytes,
                        int64_t minRegisters) {
  std::optional<uint64_t> context = driver.getContextId();
  if (!context)
    return nullptr;
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  if (!*cache)
    *cache = new Modules;
  Module &module = (*static_cast<Modules *>(*cache))[*context];
  void *&kernel = module.kernels[name];
  if (!module.handle)
    module.handle = driver.loadModule(binary);
  if (module.handle && !kernel)
    kernel = driver.findKernel(module.handle, name, sharedBytes, minRegisters);
  return kernel;
}

bool tile::hasBlocksToRun(const char *name, const int64_t *grid,
                          int64_t threads) {
  std::array<int64_t, 3> limit = {INT32_MAX, UINT16_MAX, UINT16_MAX};
  // HIP counts threads along each dimension, in 32 bits.
  if (getCurrentVendor() == Vendor::Amd)
    limit[0] = std::min(limit[0], UINT32_MAX / std::max<int64_t>(threads, 1));
  if (*std::min_element(grid, grid + 3) <= 0)
    return false;
  return std::equal(limit.begin(), limit.end(), grid, std::greater_equal<>()) ||
         fail(std::string(name) + " has a grid of " + describeShape({grid, 3}) +
              " blocks, but the limit is " + describeShape(limit));
}

void tile::tileLaunchKernel(void **cache, const void *binary, const char *name,
                            const int64_t *grid, int64_t threads,
                            int64_t sharedBytes, int64_t minRegisters,
                            void **parameters) {
  const Driver *driver = Driver::getCurrent();
  if (hasFailed() || !hasBlocksToRun(name, grid, threads))
    return;
  if (void *kernel =
          findKernel(*driver, cache, binary, name, sharedBytes, minRegisters))
    driver->launchKernel(kernel, grid[0], grid[1], grid[2], threads, 1, 1,
                         sharedBytes, getCurrentStream(), parameters, nullptr);
}
