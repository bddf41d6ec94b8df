//===- Launch.cpp - Tensor maps, modules and launches ---------------------===//

#include "Cuda.h"
#include "Tile/Runtime/Status.h"
#include "Tile/Runtime/Tensor.h"

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>

using namespace mlir;
using namespace mlir::tile;

void tile::tileEncodeTensorMap(TileTensorMap *map, void *data,
                               int64_t elementBytes, int64_t rank,
                               const int64_t *sizes, const int64_t *strides,
                               const int64_t *box, int64_t swizzleBytes) {
  const Cuda *cuda = Cuda::get();
  if (hasFailed())
    return;
  // The driver lists the innermost dimension first, and omits its stride.
  std::array<uint64_t, TILE_MAX_RANK> dims{};
  std::array<uint64_t, TILE_MAX_RANK> strideBytes{};
  std::array<uint32_t, TILE_MAX_RANK> boxDims{};
  std::array<uint32_t, TILE_MAX_RANK> steps{};
  for (int64_t dim = 0; dim < rank; ++dim) {
    int64_t own = rank - 1 - dim;
    dims[dim] = sizes[own];
    strideBytes[dim] = strides[own] * elementBytes;
    boxDims[dim] = box[own];
    steps[dim] = 1;
  }
  // Only the size matters: UINT8, UINT16, UINT32 and UINT64 are 0, 1, 2 and 4.
  int dataType = static_cast<int>(elementBytes / 2);
  // Swizzles of 32, 64 and 128 bytes are 1, 2 and 3.
  auto swizzle = static_cast<int>(
      std::bit_width(static_cast<uint64_t>(swizzleBytes / 32)));
  cuda->tensorMapEncodeTiled(map, dataType, rank, data, dims.data(),
                             &strideBytes[1], boxDims.data(), steps.data(),
                             /*interleave=*/0, swizzle, Cuda::kL2Promotion128B,
                             /*oobFill=*/0);
}

namespace {
/// A binary in one context. It is never unloaded: a graph may still hold it.
struct Module {
  void *handle = nullptr;
  std::map<const char *, void *> kernels;
};
/// By the context's id, which unlike its address is never reused.
using Modules = std::map<unsigned long long, Module>;
} // namespace

static bool load(const Cuda &cuda, const void *binary, Module &module) {
  std::array<char, 4096> log{};
  std::array options = {Cuda::kJitErrorLogBuffer,
                        Cuda::kJitErrorLogBufferSizeBytes};
  std::array values = {static_cast<void *>(log.data()),
                       std::bit_cast<void *>(log.size() - 1)};
  int result = cuda.moduleLoadData.raw(&module.handle, binary, options.size(),
                                       options.data(), values.data());
  if (result != 0 && log.front() != '\0')
    return fail(std::string("the driver cannot load the kernels: ") +
                log.data());
  return checkCuda(cuda.moduleLoadData.name, result);
}

static void *prepare(const Cuda &cuda, Module &module, const char *name,
                     int64_t sharedBytes, int64_t minRegisters) {
  void *kernel = nullptr;
  int registers = 0;
  if (!cuda.moduleGetFunction(&kernel, module.handle, name) ||
      !cuda.funcGetAttribute(&registers, Cuda::kFunctionNumRegs, kernel) ||
      !cuda.funcSetAttribute(kernel, Cuda::kFunctionMaxDynamicSharedSizeBytes,
                             static_cast<int>(sharedBytes)))
    return nullptr;
  if (registers >= minRegisters)
    return kernel;
  fail(std::string(name) + " would hang: its roles share out " +
       std::to_string(minRegisters) +
       " registers a thread, but it was assembled with " +
       std::to_string(registers) + "; disable roles");
  return nullptr;
}

static void *findKernel(const Cuda &cuda, void **cache, const void *binary,
                        const char *name, int64_t sharedBytes,
                        int64_t minRegisters) {
  unsigned long long context = 0;
  if (!cuda.ctxGetId(nullptr, &context))
    return nullptr;
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  if (!*cache)
    *cache = new Modules;
  Module &module = (*static_cast<Modules *>(*cache))[context];
  void *&kernel = module.kernels[name];
  if (!kernel && (module.handle || load(cuda, binary, module)))
    kernel = prepare(cuda, module, name, sharedBytes, minRegisters);
  return kernel;
}

bool tile::hasBlocksToRun(const char *name, const int64_t *grid) {
  constexpr std::array<int64_t, 3> kMaxGrid = {INT32_MAX, UINT16_MAX,
                                               UINT16_MAX};
  if (*std::min_element(grid, grid + 3) <= 0)
    return false;
  return std::equal(kMaxGrid.begin(), kMaxGrid.end(), grid,
                    std::greater_equal<>()) ||
         fail(std::string(name) + " has a grid of " + describeShape({grid, 3}) +
              " blocks, but the limit is " + describeShape(kMaxGrid));
}

void tile::tileLaunchKernel(void **cache, const void *binary, const char *name,
                            const int64_t *grid, int64_t threads,
                            int64_t sharedBytes, int64_t minRegisters,
                            void **parameters) {
  const Cuda *cuda = Cuda::get();
  if (hasFailed() || !hasBlocksToRun(name, grid))
    return;
  if (void *kernel =
          findKernel(*cuda, cache, binary, name, sharedBytes, minRegisters))
    cuda->launchKernel(kernel, grid[0], grid[1], grid[2], threads, 1, 1,
                       sharedBytes, getCurrentStream(), parameters, nullptr);
}
