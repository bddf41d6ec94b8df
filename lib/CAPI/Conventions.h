//===- Conventions.h - Errors, text and options in C ------------*- C++ -*-===//

#ifndef TILE_LIB_CAPI_CONVENTIONS_H
#define TILE_LIB_CAPI_CONVENTIONS_H

#include "Tile-c/Program.h"
#include "Tile/Execution/Program.h"

namespace mlir::tile {

/// Records the error for tileGetLastError, and gives the status.
int32_t report(llvm::Error error);

/// A copy that is valid until this thread keeps another.
const char *keep(std::string text);

llvm::Error parseOptions(ArrayRef<TileOption> given, ProgramOptions &options);

} // namespace mlir::tile

#endif // TILE_LIB_CAPI_CONVENTIONS_H
