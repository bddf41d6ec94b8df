//===- Pictures.h - Layouts as SVG ------------------------------*- C++ -*-===//

#ifndef TILE_LIB_EXPLANATION_PICTURES_H
#define TILE_LIB_EXPLANATION_PICTURES_H

#include "Tiles.h"

namespace mlir::tile {

/// A cell for each element, up to 64 rows and 64 columns.
std::string drawLayout(const PlacedTile &tile, int64_t warpSize);

} // namespace mlir::tile

#endif // TILE_LIB_EXPLANATION_PICTURES_H
