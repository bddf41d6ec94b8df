//===- Workspace.cpp - Memory for the launches of one call ----------------===//

#include "Driver.h"
#include "Tile/Runtime/Calls.h"
#include "Tile/Runtime/Status.h"
#include "Tile/Runtime/Tensor.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

using namespace mlir;
using namespace mlir::tile;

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

void *tile::allocateOnHost(int64_t elementBytes, int64_t rank,
                           const int64_t *sizes) {
  int64_t bytes = getWorkspaceBytes(elementBytes, rank, sizes);
  if (hasFailed())
    return nullptr;
  // malloc aligns to 16 bytes, which is all that kernels assume.
  void *data = std::malloc(std::max<int64_t>(bytes, 16));
  if (data)
    return std::memset(data, 0xFF, bytes);
  fail("there is no memory for a workspace of " + std::to_string(bytes) +
       " bytes");
  return nullptr;
}

void tile::freeOnHost(void *data) { std::free(data); }

void *tile::tileAllocate(int64_t elementBytes, int64_t rank,
                         const int64_t *sizes) {
  int64_t bytes = getWorkspaceBytes(elementBytes, rank, sizes);
  const Driver *driver = Driver::getCurrent();
  void *data = nullptr;
  if (!hasFailed())
    driver->memAllocAsync(&data, std::max<int64_t>(bytes, 1),
                          getCurrentStream());
  return data;
}

void tile::tileFree(void *data) {
  if (const Driver *driver = data ? Driver::getCurrent() : nullptr)
    driver->memFreeAsync(data, getCurrentStream());
}
