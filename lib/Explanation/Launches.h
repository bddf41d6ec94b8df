//===- Launches.h - What each launch takes of the chip ----------*- C++ -*-===//

#ifndef TILE_LIB_EXPLANATION_LAUNCHES_H
#define TILE_LIB_EXPLANATION_LAUNCHES_H

#include "Listing.h"
#include "Tile/Target/Kernels.h"
#include "Tiles.h"

namespace mlir::tile {

/// What the tile stage has decided for a launch. The summary outlives the op.
class LaunchSummary {
public:
  /// Also notes what the stage has chosen for each line.
  LaunchSummary(LaunchOp launch, Listing &listing);

  ArrayRef<PlacedTile> getTiles() const { return tiles; }
  /// Without a `usage` from the assembler, it gives the estimate.
  void print(raw_ostream &out, std::optional<RegisterUsage> usage) const;

private:
  void printOccupancy(raw_ostream &out, int64_t registers) const;
  void printTiles(raw_ostream &out) const;

  const struct Chip &chip;
  std::string place;
  SmallVector<std::string> roles;
  std::string grid;
  int64_t threads;
  int64_t estimatedRegisters;
  int64_t barrierBytes;
  int64_t sharedBytes;
  SmallVector<PlacedTile> tiles;
};

} // namespace mlir::tile

#endif // TILE_LIB_EXPLANATION_LAUNCHES_H
