//===- Tables.h - Each vendor's chips ---------------------------*- C++ -*-===//

#ifndef TILE_LIB_HARDWARE_TABLES_H
#define TILE_LIB_HARDWARE_TABLES_H

#include "Tile/Hardware/Chip.h"

namespace mlir::tile {

std::vector<Chip> makeNvidiaChips();
std::vector<Chip> makeAmdChips();

} // namespace mlir::tile

#endif // TILE_LIB_HARDWARE_TABLES_H
