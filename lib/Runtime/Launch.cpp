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
struct Kernel {
  void *handle = nullptr;
  /// How many clusters fit on the GPU, by their number of blocks.
  std::map<int64_t, int64_t> residents;
};
/// A binary in one context. It is never unloaded: a graph may still hold it.
struct Module {
  void *handle = nullptr;
  std::map<const char *, Kernel> kernels;
};
/// By the context's id.
using Modules = std::map<uint64_t, Module>;
} // namespace

/// Loads the kernel if need be, and gives a persistent one its blocks.
static void *prepare(const Driver &driver, void **cache, const void *binary,
                     const char *name, LaunchShape &shape) {
  std::optional<uint64_t> context = driver.getContextId();
  if (!context)
    return nullptr;
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  if (!*cache)
    *cache = new Modules;
  Module &module = (*static_cast<Modules *>(*cache))[*context];
  Kernel &kernel = module.kernels[name];
  if (!module.handle)
    module.handle = driver.loadModule(binary);
  if (module.handle && !kernel.handle)
    kernel.handle = driver.findKernel(module.handle, name, shape.sharedBytes,
                                      shape.minRegisters);
  if (!kernel.handle || !shape.isPersistent)
    return kernel.handle;

  auto countResidents = [&] {
    int64_t &clusters = kernel.residents[shape.chooseClusterBlocks()];
    if (clusters == 0)
      clusters = driver.countResidentClusters(kernel.handle, shape.inOneRow(1));
    return std::max<int64_t>(clusters, 1);
  };
  // One wave of blocks is faster without clusters.
  if (shape.countBlocks() <= countResidents() * shape.chooseClusterBlocks())
    shape.cluster = {1, 1, 1};
  shape = shape.inOneRow(countResidents());
  return hasFailed() ? nullptr : kernel.handle;
}

static bool divides(const std::array<int64_t, 3> &cluster,
                    const std::array<int64_t, 3> &grid) {
  return std::ranges::equal(grid, cluster, [](int64_t whole, int64_t part) {
    return whole % part == 0;
  });
}

bool LaunchShape::hasBlocksToRun(const char *name) const {
  std::array<int64_t, 3> limit = {INT32_MAX, UINT16_MAX, UINT16_MAX};
  // HIP counts threads along each dimension, in 32 bits.
  if (getCurrentVendor() == Vendor::Amd)
    limit[0] = std::min(limit[0], UINT32_MAX / std::max<int64_t>(threads, 1));
  if (std::ranges::min(grid) <= 0)
    return false;
  auto refuse = [&](const std::string &reason) {
    return fail(std::string(name) + " has a grid of " + describeShape(grid) +
                " blocks, but " + reason);
  };
  if (!std::ranges::equal(limit, grid, std::greater_equal<>()))
    return refuse("the limit is " + describeShape(limit));
  if (countBlocks() > kMaxBlocks)
    return refuse("the limit is " + std::to_string(kMaxBlocks) + " in all");
  return isPersistent || divides(cluster, grid) ||
         refuse("its clusters are " + describeShape(cluster));
}

int64_t LaunchShape::chooseClusterBlocks() const {
  return divides(cluster, grid) ? countClusterBlocks() : 1;
}

LaunchShape LaunchShape::inOneRow(int64_t clusters) const {
  LaunchShape row = *this;
  row.cluster = {chooseClusterBlocks(), 1, 1};
  row.grid = {std::min(countBlocks(), clusters * row.cluster[0]), 1, 1};
  return row;
}

void tile::tileLaunchKernel(void **cache, const void *binary, const char *name,
                            const LaunchShape *shape, void **parameters) {
  const Driver *driver = Driver::getCurrent();
  if (hasFailed() || !shape->hasBlocksToRun(name))
    return;
  LaunchShape own = *shape;
  if (void *kernel = prepare(*driver, cache, binary, name, own))
    driver->launch(kernel, own, getCurrentStream(), parameters);
}
