//===- DebugFlags.h - Flags that show the passes at work --------*- C++ -*-===//
//
// The debug flags are MLIR's flags for its pass manager, its printer and its
// timer, plus `--tile-log` and `--tile-stats`. See CONTRIBUTING.md.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PIPELINES_DEBUGFLAGS_H
#define TILE_PIPELINES_DEBUGFLAGS_H

#include "mlir/Pass/PassManager.h"
#include "llvm/Support/CommandLine.h"

namespace mlir::tile {

/// Registers the flags, and the passes that they may name. A tool calls this
/// before it parses its command line. Returns the category of Tile's own flags.
llvm::cl::OptionCategory &registerDebugFlags();

/// The first call adds the flags in $TILE_DEBUG_FLAGS, and must come after any
/// command line is parsed. Every call reports a wrong flag.
llvm::Error readDebugFlags();

/// Whether the command line or the environment gives any debug flag.
bool hasDebugFlags();

/// Runs the passes that `build` adds. With any debug flag, threads run their
/// pipelines one at a time, so that their output and statistics stay apart.
LogicalResult runWithDebugFlags(Operation *op,
                                function_ref<void(PassManager &)> build);

/// With `--tile-stats`, prints what was counted since the last call.
void printStatistics();

} // namespace mlir::tile

#endif // TILE_PIPELINES_DEBUGFLAGS_H
