//===- Tiles.h - The tiles that a launch ends up with -----------*- C++ -*-===//

#ifndef TILE_LIB_EXPLANATION_TILES_H
#define TILE_LIB_EXPLANATION_TILES_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

struct PlacedTile {
  /// Its name in the source, or else the line that it serves, and its shape.
  std::string title;
  /// Empty for the compiler's own.
  StringRef name;
  ShapedType type;
  /// Of a shared tile: where its first stage lies, and how many it has.
  int64_t offset = 0;
  int64_t stages = 1;
};

/// The shared tiles by their offsets, and then the fragments. It needs the tile
/// stage to have run.
SmallVector<PlacedTile> listTiles(LaunchOp launch);

} // namespace mlir::tile

#endif // TILE_LIB_EXPLANATION_TILES_H
