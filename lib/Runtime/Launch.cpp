//===- Launch.cpp - Launches and their grids ------------------------------===//

#include "Driver.h"
#include "Tile/Runtime/Calls.h"
#include "Tile/Runtime/Modules.h"
#include "Tile/Runtime/Status.h"
#include "Tile/Runtime/Tensor.h"

#include <algorithm>

using namespace mlir;
using namespace mlir::tile;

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

/// Gives a persistent kernel the blocks that fit on the GPU.
static LaunchShape fillGpu(const Driver &driver, LoadedKernel &kernel,
                           LaunchShape shape) {
  // One wave of blocks is faster without clusters.
  if (shape.countBlocks() <=
      kernel.countResidentClusters(driver, shape) * shape.chooseClusterBlocks())
    shape.cluster = {1, 1, 1};
  return shape.inOneRow(kernel.countResidentClusters(driver, shape));
}

void tile::tileLaunchKernel(void **cache, const void *binary, const char *name,
                            const LaunchShape *shape, void **parameters) {
  const Driver *driver = Driver::getCurrent();
  if (hasFailed() || !shape->hasBlocksToRun(name))
    return;
  LoadedKernel *kernel = loadKernel(*driver, cache, binary, name, *shape);
  if (!kernel)
    return;
  LaunchShape own =
      shape->isPersistent ? fillGpu(*driver, *kernel, *shape) : *shape;
  if (!hasFailed())
    driver->launch(kernel->handle, own, getCurrentStream(), parameters);
}
