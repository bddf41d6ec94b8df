//===- Passes.td - Passes from tile IR to tile IR ----------*- tablegen -*-===//

#ifndef TILE_TRANSFORMS_PASSES_TD
#define TILE_TRANSFORMS_PASSES_TD

include "Tile/Transforms/Source/Passes.td"
include "Tile/Transforms/Selection/Passes.td"
include "Tile/Transforms/Pipelining/Passes.td"
include "Tile/Transforms/Grid/Passes.td"
include "Tile/Transforms/Epilogue/Passes.td"
include "Tile/Transforms/Memory/Passes.td"
include "Tile/Transforms/Expand/Passes.td"

#endif // TILE_TRANSFORMS_PASSES_TD
