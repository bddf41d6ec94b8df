//===- Twin.h - The reference of another program ----------------*- C++ -*-===//

#ifndef TILE_TOOLS_TILE_RUN_TWIN_H
#define TILE_TOOLS_TILE_RUN_TWIN_H

#include "Flags.h"
#include "Tile/Execution/Rounding.h"

namespace mlir::tile {

/// Runs the reference of the program that --twin names.
llvm::Expected<Rounding> runTwin(Flags &flags, Program::Arguments arguments);

} // namespace mlir::tile

#endif // TILE_TOOLS_TILE_RUN_TWIN_H
