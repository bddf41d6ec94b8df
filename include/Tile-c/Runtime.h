/*===- Runtime.h - What compiled Tile programs need ---------------*- C -*-===*\
|*
|* libTileRuntime holds no LLVM, and opens the CUDA or HIP driver when it is
|* first needed. A call that fails returns NULL or a non-zero status, and leaves
|* a message in tileGetLastError(). Any thread may call any function.
|*
\*===----------------------------------------------------------------------===*/

#ifndef TILE_C_RUNTIME_H
#define TILE_C_RUNTIME_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TILE_MAX_RANK 8

/* An `index` is a TILE_I64, and an `i1` is a TILE_BOOL of one byte. */
typedef enum TileType { /* NOLINT(performance-enum-size): this is C */
                        TILE_BOOL,
                        TILE_I8,
                        TILE_I16,
                        TILE_I32,
                        TILE_I64,
                        TILE_F16,
                        TILE_BF16,
                        TILE_F32,
                        TILE_F64,
                        TILE_F8E4M3FN,
                        TILE_F8E5M2,
                        TILE_F8E4M3FNUZ,
                        TILE_F8E5M2FNUZ,
                        TILE_F8E8M0FNU
} TileType;

/* One argument. A scalar has rank 0, and always lies in host memory. */
typedef struct TileTensor {
  /* The first element. */
  void *data;
  /* A TileType. */
  int32_t type;
  int32_t rank;
  int64_t sizes[TILE_MAX_RANK];
  /* In elements. */
  int64_t strides[TILE_MAX_RANK];
} TileTensor;

/* Why this thread's last call failed. Valid until its next call. */
const char *tileGetLastError(void);

/* Sets the strides to those of a contiguous, row-major tensor. */
void tileSetDenseStrides(TileTensor *tensor);

/* An entry point does these itself. Code that calls a host function directly
   names the stream before, and asks for the status afterwards: once anything
   has failed, nothing is launched until the next tileBegin. */
void tileBegin(void *stream);
int64_t tileGetStatus(void);

/* Where workspaces come from. Both functions are called by the thread that
   launches, with the GPU current and the stream of the call. `allocate` gives
   memory aligned to 16 bytes, or NULL. What `release` gets may still be in use
   by the work that is queued on that stream. Neither may call Tile. */
typedef struct TileAllocator {
  void *(*allocate)(void *context, int64_t bytes, void *stream);
  void (*release)(void *context, void *memory, void *stream);
  void *context;
} TileAllocator;

/* For this thread's later calls. It keeps a copy. NULL, the default, stands for
   a pool of Tile's own, in the driver. */
void tileSetAllocator(const TileAllocator *allocator);

/* The rest is for programs that have no CUDA or HIP toolkit to ask. Like a
   launch, each acts on this thread's current GPU, which is the first unless the
   thread has chosen another, here or through a toolkit. */

/* `driver` is "cuda", "hip", or NULL for the first of them that has the GPU. */
int32_t tileGpuSelect(const char *driver, int32_t number);

/* The memory is aligned to 256 bytes. */
void *tileGpuAllocate(int64_t bytes);
int32_t tileGpuFree(void *memory);
/* These follow earlier work on the null stream, and return when done. */
int32_t tileGpuUpload(void *to, const void *from, int64_t bytes);
int32_t tileGpuDownload(void *to, const void *from, int64_t bytes);
/* Waits for every stream, and reports a kernel that has failed. */
int32_t tileGpuSynchronize(void);

#ifdef __cplusplus
}
#endif

#endif /* TILE_C_RUNTIME_H */
