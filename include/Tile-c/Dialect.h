/*===- Dialect.h - Tile in MLIR's C API ---------------------------*- C -*-===*/

#ifndef TILE_C_DIALECT_H
#define TILE_C_DIALECT_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Tile, tile);

/* Adds the dialect with all that its programs and pipelines need. */
MLIR_CAPI_EXPORTED void mlirRegisterTileDialects(MlirDialectRegistry registry);
/* Registers the passes and pipelines, for mlirParsePassPipeline. */
MLIR_CAPI_EXPORTED void mlirRegisterTilePasses(void);

#ifdef __cplusplus
}
#endif

#endif /* TILE_C_DIALECT_H */
