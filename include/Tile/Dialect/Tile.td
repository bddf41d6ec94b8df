//===- Tile.td - The whole dialect -------------------------*- tablegen -*-===//

#ifndef TILE_DIALECT_TILE_TD
#define TILE_DIALECT_TILE_TD

include "Tile/Dialect/DataOps.td"
include "Tile/Dialect/LoweredOps.td"
include "Tile/Dialect/RingOps.td"
include "Tile/Dialect/StructureOps.td"
include "Tile/Dialect/SyncOps.td"
include "Tile/Dialect/TransferOps.td"

#endif // TILE_DIALECT_TILE_TD
