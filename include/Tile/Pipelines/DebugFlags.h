//===- DebugFlags.h - Flags that show the passes at work --------*- C++ -*-===//
//
// They are MLIR's flags for its pass manager, its printer and its timer, with
// `--tile-log` and `--tile-stats`. See CONTRIBUTING.md.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PIPELINES_DEBUGFLAGS_H
#define TILE_PIPELINES_DEBUGFLAGS_H

#include "mlir/Pass/PassManager.h"
#include "llvm/Support/CommandLine.h"

namespace mlir::tile {

/// Registers the flags, and the passes that they may name. A tool calls this
/// before it parses its command line. It returns the category of Tile's own.
llvm::cl::OptionCategory &registerDebugFlags();

/// Adds the flags in $TILE_DEBUG_FLAGS, the first time that it is called. That
/// must be after any command line is parsed. Every call reports a wrong flag.
llvm::Error readDebugFlags();

/// Whether any such flag is given, in either way.
bool hasDebugFlags();

/// Runs the passes that `build` adds. With any flag, threads run theirs one
/// after another, so that their output and their statistics stay apart.
LogicalResult runWithDebugFlags(Operation *op,
                                function_ref<void(PassManager &)> build);

/// With `--tile-stats`, prints what was counted since the last call.
void printStatistics();

} // namespace mlir::tile

#endif // TILE_PIPELINES_DEBUGFLAGS_H
