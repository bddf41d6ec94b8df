//===- Output.h - Files that the tools write --------------------*- C++ -*-===//

#ifndef TILE_TOOLS_OUTPUT_H
#define TILE_TOOLS_OUTPUT_H

#include "Tile/Pipelines/Files.h"

#include <csignal>

namespace mlir::tile {

/// LLVM's handler takes a limit on the size of files for a crash. Without it,
/// the write fails as on a full disk.
inline void surviveFileLimits() { std::signal(SIGXFSZ, SIG_IGN); }

/// Gives the tool's exit code. `run` reports its own failures, after which the
/// file is as it was.
inline int writeOutput(StringRef path,
                       function_ref<LogicalResult(raw_ostream &)> run) {
  // A file is made only at the end, so a crash or a signal leaves none behind.
  std::string bytes;
  llvm::raw_string_ostream buffer(bytes);
  LogicalResult result = run(buffer);
  if (succeeded(result) || path == "-")
    llvm::ExitOnError("error: cannot write ")(writeFile(path, bytes));
  return succeeded(result) ? EXIT_SUCCESS : EXIT_FAILURE;
}

} // namespace mlir::tile

#endif // TILE_TOOLS_OUTPUT_H
