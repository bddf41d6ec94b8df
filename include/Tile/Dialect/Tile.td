//===- Tile.td - The whole dialect -------------------------*- tablegen -*-===//

#ifndef TILE_DIALECT_TILE_TD
#define TILE_DIALECT_TILE_TD

include "Tile/Dialect/ClusterOps.td"
include "Tile/Dialect/ComputeOps.td"
include "Tile/Dialect/DataOps.td"
include "Tile/Dialect/DebugOps.td"
include "Tile/Dialect/ElementOps.td"
include "Tile/Dialect/GemmOps.td"
include "Tile/Dialect/GridOps.td"
include "Tile/Dialect/LoweredOps.td"
include "Tile/Dialect/ManualOps.td"
include "Tile/Dialect/RingOps.td"
include "Tile/Dialect/StructureOps.td"
include "Tile/Dialect/SyncOps.td"
include "Tile/Dialect/ThreadOps.td"
include "Tile/Dialect/TransferOps.td"
include "Tile/Dialect/ViewOps.td"
include "Tile/Dialect/WarpOps.td"

#endif // TILE_DIALECT_TILE_TD
