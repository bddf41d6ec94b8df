//===- GpuCalls.cpp - The C interface to a GPU ----------------------------===//

#include "Driver.h"
#include "Tile-c/Runtime.h"
#include "Tile/Runtime/Status.h"

#include <algorithm>
#include <array>

using namespace mlir;
using namespace mlir::tile;

static constexpr std::array kVendors = {Vendor::Nvidia, Vendor::Amd};
static thread_local std::span<const Vendor> candidates = kVendors;

std::span<const Vendor> tile::getCandidateVendors() { return candidates; }

/// Begins a call, and runs `work` on the first driver that has a GPU.
template <typename Work>
static int32_t onGpu(Work work) {
  tileBegin(nullptr);
  std::string reasons;
  for (Vendor vendor : candidates) {
    if (const Driver *driver = Driver::getReady(vendor))
      return work(*driver) ? 0 : 1;
    collectFailure(reasons);
  }
  return !fail(reasons);
}

static bool isCount(int64_t bytes) {
  return bytes >= 0 ||
         fail("a size of " + std::to_string(bytes) + " bytes is negative");
}

static bool canCopy(const void *to, const void *from, int64_t bytes) {
  return isCount(bytes) && ((to && from) || fail("a copy's address is null"));
}

int32_t tileGpuSelect(const char *name, int32_t number) {
  tileBegin(nullptr);
  std::string reasons;
  for (const Vendor &vendor : kVendors) {
    if (name &&
        std::string_view(name) != (vendor == Vendor::Amd ? "hip" : "cuda"))
      continue;
    if (const Driver *driver = Driver::get(vendor);
        driver && driver->select(number)) {
      candidates = {&vendor, 1};
      return 0;
    }
    collectFailure(reasons);
  }
  return !fail(reasons.empty() ? "the driver must be cuda, hip or null"
                               : reasons);
}

void *tileGpuAllocate(int64_t bytes) {
  void *memory = nullptr;
  int32_t status = onGpu([&](const Driver &driver) {
    return isCount(bytes) &&
           driver.memAlloc(&memory, std::max<int64_t>(bytes, 1));
  });
  return status == 0 ? memory : nullptr;
}

int32_t tileGpuFree(void *memory) {
  return onGpu(
      [&](const Driver &driver) { return !memory || driver.memFree(memory); });
}

int32_t tileGpuUpload(void *to, const void *from, int64_t bytes) {
  // A copy from pageable memory may return before its bytes have arrived.
  return onGpu([&](const Driver &driver) {
    return bytes == 0 ||
           (canCopy(to, from, bytes) && driver.memcpyHtoD(to, from, bytes) &&
            driver.streamSynchronize(nullptr));
  });
}

int32_t tileGpuDownload(void *to, const void *from, int64_t bytes) {
  return onGpu([&](const Driver &driver) {
    return bytes == 0 ||
           (canCopy(to, from, bytes) && driver.memcpyDtoH(to, from, bytes));
  });
}

int32_t tileGpuSynchronize() {
  return onGpu([](const Driver &driver) { return driver.synchronize(); });
}
