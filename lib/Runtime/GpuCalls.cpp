//===- GpuCalls.cpp - The C interface to a GPU ----------------------------===//

#include "Tile-c/Runtime.h"
#include "Tile/Runtime/Gpu.h"
#include "Tile/Runtime/Status.h"

#include <algorithm>

using namespace mlir::tile;

/// Begins a call, and runs `work` if there is a GPU.
template <typename Work>
static int32_t on(TileGpu *gpu, Work work) {
  tileBegin(nullptr);
  if (gpu)
    work(*reinterpret_cast<Gpu *>(gpu));
  else
    fail("the GPU is null");
  return static_cast<int32_t>(tileGetStatus());
}

static bool isCount(int64_t bytes) {
  return bytes >= 0 ||
         fail("a size of " + std::to_string(bytes) + " bytes is negative");
}

static bool canCopy(const void *to, const void *from, int64_t bytes) {
  return isCount(bytes) &&
         (bytes == 0 || (to && from) || fail("a copy's address is null"));
}

TileGpu *tileGpuOpen(const char *driver, int32_t number) {
  std::string reasons;
  for (auto [name, vendor] :
       {std::pair("cuda", Vendor::Nvidia), std::pair("hip", Vendor::Amd)}) {
    tileBegin(nullptr);
    if (driver && std::string_view(driver) != name)
      continue;
    if (std::unique_ptr<Gpu> gpu = Gpu::open(vendor, number))
      return reinterpret_cast<TileGpu *>(gpu.release());
    collectFailure(reasons);
  }
  fail(reasons.empty() ? "the driver must be \"cuda\", \"hip\" or null"
                       : reasons);
  return nullptr;
}

void tileGpuClose(TileGpu *gpu) { delete reinterpret_cast<Gpu *>(gpu); }

void *tileGpuAllocate(TileGpu *gpu, int64_t bytes) {
  void *memory = nullptr;
  on(gpu, [&](Gpu &own) {
    if (isCount(bytes))
      memory = own.allocate(std::max<int64_t>(bytes, 1)).release();
  });
  return memory;
}

int32_t tileGpuFree(TileGpu *gpu, void *memory) {
  return on(gpu, [&](Gpu &own) { return !memory || own.free(memory); });
}

int32_t tileGpuUpload(TileGpu *gpu, void *to, const void *from, int64_t bytes) {
  return on(gpu, [&](Gpu &own) {
    return canCopy(to, from, bytes) && own.upload(to, from, bytes);
  });
}

int32_t tileGpuDownload(TileGpu *gpu, void *to, const void *from,
                        int64_t bytes) {
  return on(gpu, [&](Gpu &own) {
    return canCopy(to, from, bytes) && own.download(to, from, bytes);
  });
}

int32_t tileGpuSynchronize(TileGpu *gpu) {
  return on(gpu, std::mem_fn(&Gpu::synchronize));
}
