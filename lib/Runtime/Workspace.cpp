//===- Workspace.cpp - Memory for the launches of one call ----------------===//

#include "Driver.h"
#include "Tile/Runtime/Calls.h"
#include "Tile/Runtime/Status.h"
#include "Tile/Runtime/Tensor.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <unordered_set>
#include <utility>

using namespace mlir;
using namespace mlir::tile;

/// What this thread has from `allocateOnHost`.
static thread_local std::unordered_set<void *> heldOnHost;
static thread_local TileAllocator allocator{};

int64_t tile::getWorkspaceBytes(int64_t elementBytes, int64_t rank,
                                const int64_t *sizes) {
  int64_t bytes = elementBytes;
  for (int64_t size : std::span(sizes, rank))
    if (size < 0 || __builtin_mul_overflow(bytes, size, &bytes)) {
      fail("a workspace has a size of " + std::to_string(size) +
           ", which is negative or makes it too large");
      return -1;
    }
  return bytes;
}

static void *refuseWorkspace(int64_t bytes) {
  fail("there is no memory for a workspace of " + std::to_string(bytes) +
       " bytes");
  return nullptr;
}

void *tile::mallocOnHost(size_t bytes) {
  // malloc aligns to 16 bytes, which is all that kernels assume.
  return *heldOnHost.insert(std::malloc(std::max<size_t>(bytes, 16))).first;
}

void *tile::allocateOnHost(int64_t elementBytes, int64_t rank,
                           const int64_t *sizes) {
  int64_t bytes = getWorkspaceBytes(elementBytes, rank, sizes);
  if (hasFailed())
    return nullptr;
  void *data = mallocOnHost(bytes);
  return data ? std::memset(data, 0xFF, bytes) : refuseWorkspace(bytes);
}

void tile::freeOnHost(void *data) {
  heldOnHost.erase(data);
  std::free(data);
}

void tile::freeAllOnHost() {
  for (void *data : std::exchange(heldOnHost, {}))
    std::free(data);
}

/// The driver's own pool gives its memory back at each synchronisation, and the
/// next allocation then takes half a millisecond. This one keeps it until the
/// process needs it for something else.
static void *getPool(const Driver &driver) {
  std::optional<int> ordinal = driver.getCurrentOrdinal();
  if (!ordinal)
    return nullptr;
  static std::mutex mutex;
  static std::map<std::pair<const Driver *, int>, void *> pools;
  std::scoped_lock lock(mutex);
  void *&pool = pools[{&driver, *ordinal}];
  Driver::PoolProperties properties{.ordinal = *ordinal};
  uint64_t kept = UINT64_MAX;
  if (!pool && driver.memPoolCreate(&pool, &properties))
    driver.memPoolSetAttribute(pool, Driver::kPoolReleaseThreshold, &kept);
  return pool;
}

void tileSetAllocator(const TileAllocator *given) {
  allocator = given ? *given : TileAllocator{};
}

void *tile::tileAllocate(int64_t elementBytes, int64_t rank,
                         const int64_t *sizes) {
  int64_t bytes =
      std::max<int64_t>(getWorkspaceBytes(elementBytes, rank, sizes), 1);
  const Driver *driver = Driver::getCurrent();
  if (hasFailed())
    return nullptr;
  void *stream = getCurrentStream();
  if (allocator.allocate) {
    void *data = allocator.allocate(allocator.context, bytes, stream);
    return data ? data : refuseWorkspace(bytes);
  }
  BesideCaptures scope(*driver);
  void *data = nullptr;
  if (void *pool = getPool(*driver))
    driver->memAllocFromPoolAsync(&data, bytes, pool, stream);
  return data;
}

void tile::tileFree(void *data) {
  if (data && allocator.allocate)
    return allocator.release(allocator.context, data, getCurrentStream());
  if (const Driver *driver = data ? Driver::getCurrent() : nullptr) {
    BesideCaptures scope(*driver);
    driver->memFreeAsync(data, getCurrentStream());
  }
}
