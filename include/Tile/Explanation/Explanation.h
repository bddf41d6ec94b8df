//===- Explanation.h - What the compiler has chosen -------------*- C++ -*-===//

#ifndef TILE_EXPLANATION_EXPLANATION_H
#define TILE_EXPLANATION_EXPLANATION_H

#include <string>
#include <vector>

namespace mlir::tile {

/// An explanation is written for people, and its wording may change.
struct Explanation {
  /// The layout of one tile.
  struct Picture {
    /// The tile's name in the source, if it has one, and its shape.
    std::string title;
    /// Unique among the pictures, and safe in any folder.
    std::string fileName;
    std::string svg;
  };

  std::string text;
  std::vector<Picture> pictures;
};

} // namespace mlir::tile

#endif // TILE_EXPLANATION_EXPLANATION_H
