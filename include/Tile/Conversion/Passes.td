//===- Passes.td - Passes into and out of the tile dialect -*- tablegen -*-===//

#ifndef TILE_CONVERSION_PASSES_TD
#define TILE_CONVERSION_PASSES_TD

include "Tile/Conversion/Linalg/Passes.td"
include "Tile/Conversion/GPU/Passes.td"
include "Tile/Conversion/NVIDIA/Passes.td"
include "Tile/Conversion/AMD/Passes.td"
include "Tile/Conversion/Simulator/Passes.td"
include "Tile/Conversion/Reference/Passes.td"
include "Tile/Conversion/Host/Passes.td"

#endif // TILE_CONVERSION_PASSES_TD
