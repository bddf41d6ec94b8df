//===- PackedOperands.h - Operands that are stored along K ------*- C++ -*-===//
//
// A lane gives a matrix instruction elements that follow one another along K.
// If K runs down a tile's rows and no load can transpose, the tile is packed:
// the 16 bytes that one lane reads lie together, and then come those of the
// next column.
//
//   [8:d0*1, 128:d1*1, 4:d0*8]      swizzle = 128
//
// The threads that fill it each load a few rows of 16 bytes, and store them
// column by column. That transposes each element once, in registers.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TRANSFORMS_SELECTION_PACKEDOPERANDS_H
#define TILE_TRANSFORMS_SELECTION_PACKEDOPERANDS_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// Why `tile` cannot be packed, or nothing. Ask before the tile gets its
/// layout.
std::string findPackingObstacle(SharedOp tile);

/// The packed layout for the first gemm that reads `tile` with K as its rows.
/// Nothing if there is an obstacle, or no such gemm.
std::optional<SharedLayout> getPackedLayout(SharedOp tile);

/// Remarks on each gemm that wants `tile` along K, if its layout is not.
void remarkOnUnpackedReads(SharedOp tile, StringRef obstacle);

/// The layout in which threads copy a row-major matrix to a tile whose columns
/// are packed. Nothing for any other tile, or if it does not divide among them.
std::optional<FragmentLayout> getPackingLayout(SharedType tile,
                                               LaunchOp launch);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_SELECTION_PACKEDOPERANDS_H
