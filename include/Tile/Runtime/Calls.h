//===- Calls.h - What generated host code calls -----------------*- C++ -*-===//
//
// An entry point starts with tileBegin and returns tileGetStatus. Once a call
// between them has failed the rest do nothing, so the code needs no branches,
// and the author's function needs neither a stream nor a result.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_RUNTIME_CALLS_H
#define TILE_RUNTIME_CALLS_H

#include "Tile-c/Runtime.h"

#include <array>
#include <cstddef>

/// A CUtensorMap.
struct alignas(64) TileTensorMap {
  std::array<std::byte, 128> bytes;
};

namespace mlir::tile {

/// The largest size that a tensor map may have. It leaves room for a box to lie
/// wholly outside the tensor, within TMA's 32-bit coordinates.
inline constexpr int64_t kMaxMappedSize = (int64_t{1} << 31) - 1024;

/// Of a whole grid, so that kernels can number them in 32 bits.
inline constexpr int64_t kMaxBlocks = INT32_MAX;

/// What `tile.launch_kernel` says. Stored files rely on this layout.
struct LaunchShape {
  int64_t countBlocks() const { return grid[0] * grid[1] * grid[2]; }
  int64_t countClusterBlocks() const {
    return cluster[0] * cluster[1] * cluster[2];
  }
  /// False for a grid with no blocks, and, with a failure, for one that cannot
  /// be launched.
  bool hasBlocksToRun(const char *name) const;
  /// The blocks of each cluster of a persistent launch.
  int64_t chooseClusterBlocks() const;
  /// The launch that runs a persistent grid with at most that many clusters.
  LaunchShape inOneRow(int64_t clusters) const;

  std::array<int64_t, 3> grid;
  std::array<int64_t, 3> cluster;
  int64_t threads;
  int64_t sharedBytes;
  int64_t minRegisters;
  int64_t isPersistent;
  int64_t isEarly;
};

/// Negative, with a failure, if a size is or the product overflows.
int64_t getWorkspaceBytes(int64_t elementBytes, int64_t rank,
                          const int64_t *sizes);
/// Like `tileAllocate` and `tileFree`, for the reference and the simulator.
/// Every bit is set, so that floats start as NaN.
void *allocateOnHost(int64_t elementBytes, int64_t rank, const int64_t *sizes);
/// The same for the reference's tiles, which it fills itself.
void *mallocOnHost(size_t bytes);
void freeOnHost(void *data);
/// Frees what this thread still has of either.
void freeAllOnHost();

extern "C" {

/// One compilation of a function, in an object file. Stored files rely on this
/// layout, in which every field takes a word.
struct Variant {
  const char *target;
  int64_t vendor;
  /// The compute capabilities that can run it, if it is NVIDIA's.
  int64_t firstCapability;
  int64_t lastCapability;
  int64_t sharedBytes;
  /// What it assumes of each argument.
  const int64_t *alignments;
  int32_t (*check)(const TileTensor *arguments);
  int32_t (*entry)(void *stream, const TileTensor *arguments);
};

/// A whole call: runs the first variant that suits the current GPU and the
/// arguments.
int32_t tileRunVariant(const Variant *variants, int64_t variantCount,
                       int64_t argumentCount, void *stream,
                       const TileTensor *arguments);

/// Which Vendor's driver the rest of the call uses.
void tileSelectVendor(int64_t vendor);

/// A negative size or stride stands for any. No strides mean dense rows.
void tileCheckTensor(const char *name, const TileTensor *tensor, int64_t type,
                     int64_t rank, const int64_t *sizes,
                     const int64_t *strides);
void tileCheckEqualSizes(const char *size, const char *firstName,
                         const TileTensor *first, int64_t firstDim,
                         const char *secondName, const TileTensor *second,
                         int64_t secondDim);
/// That no two elements of a written tensor share an address.
void tileCheckWritable(const char *name, const TileTensor *tensor);
void tileCheckDisjoint(const char *writtenName, const TileTensor *written,
                       const char *otherName, const TileTensor *other);
void tileCheckAlignment(const char *name, const TileTensor *tensor,
                        int64_t bytes);

void tileCheckDivision(const char *where, int64_t isUndefined);
void tileCheckAssertion(const char *where, const char *text, int64_t holds);
/// Like printf, for `%%`, `%lld`, `%.9g` and `%.17g`. Each value takes a word.
void tilePrint(const char *format, const int64_t *words);

/// Rounding to bf16, which LLVM leaves to a library that has it only from
/// GCC 13. The result is in the low half of a float's register.
float tileTruncateFloatToBF16(float wide);
float tileTruncateDoubleToBF16(double wide);

/// An empty log for one launch, as Log.h describes it. Null on failure.
void *tileOpenLog();
/// Waits for the stream, then reads the log and frees it.
void tileCloseLog(void *words);

/// A workspace, allocated and freed in the order of the stream. Null on
/// failure.
void *tileAllocate(int64_t elementBytes, int64_t rank, const int64_t *sizes);
void tileFree(void *data);

/// The largest power of two, up to 16, that divides the tensor's address and
/// the bytes of its rows and outer strides. It is the element's size unless the
/// tensor has elements, dense rows that do not overlap, and sizes and strides
/// that fit a tensor map.
int64_t tileGetAlignment(const TileTensor *tensor);

/// The arrays list the outermost dimension first. Strides count elements.
void tileEncodeTensorMap(TileTensorMap *map, void *data, int64_t type,
                         int64_t rank, const int64_t *sizes,
                         const int64_t *strides, const int64_t *box,
                         int64_t swizzleBytes);

/// `binary` is a cubin, PTX or an HSACO. `cache` belongs to it, and starts as
/// null.
void tileLaunchKernel(void **cache, const void *binary, const char *name,
                      const LaunchShape *shape, void **parameters);

} // extern "C"

} // namespace mlir::tile

#endif // TILE_RUNTIME_CALLS_H
