/*===- Runtime.h - Arguments and errors of Tile programs ----------*- C -*-===*/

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
                        TILE_F8E5M2FNUZ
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

#ifdef __cplusplus
}
#endif

#endif /* TILE_C_RUNTIME_H */
