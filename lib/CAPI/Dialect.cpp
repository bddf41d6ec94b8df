//===- Dialect.cpp - Tile in MLIR's C API ---------------------------------===//

#include "Tile-c/Dialect.h"

#include "Tile/Dialect/Tile.h"
#include "Tile/Pipelines/Pipelines.h"
#include "Tile/Pipelines/Source.h"
#include "mlir/CAPI/Registration.h"

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Tile, tile, mlir::tile::TileDialect)

void mlirRegisterTileDialects(MlirDialectRegistry registry) {
  mlir::tile::registerDialects(*unwrap(registry));
}

void mlirRegisterTilePasses() { mlir::tile::registerPassesAndPipelines(); }
