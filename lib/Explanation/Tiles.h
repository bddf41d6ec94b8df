//===- Tiles.h - The tiles that a launch ends up with -----------*- C++ -*-===//

#ifndef TILE_LIB_EXPLANATION_TILES_H
#define TILE_LIB_EXPLANATION_TILES_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

struct PlacedTile {
  /// Its name in the source, or else the line that it serves, and its shape.
  std::string title;
  /// Empty for a tile that the compiler has added.
  StringRef name;
  ShapedType type;
  /// For a shared tile: the offset of its first stage, and the number of
  /// stages.
  int64_t offset = 0;
  int64_t stages = 1;
};

/// The shared tiles by their offsets, and then the fragments. It needs the tile
/// stage to have run.
SmallVector<PlacedTile> listTiles(LaunchOp launch);

} // namespace mlir::tile

#endif // TILE_LIB_EXPLANATION_TILES_H
