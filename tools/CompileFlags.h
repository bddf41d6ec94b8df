//===- CompileFlags.h - The flags of tools that compile ---------*- C++ -*-===//

#ifndef TILE_TOOLS_COMPILEFLAGS_H
#define TILE_TOOLS_COMPILEFLAGS_H

#include "Tile/Pipelines/Choices.h"

namespace mlir::tile {

struct CompileFlags {
  PipelineOptions get() {
    return {llvm::join(targets, ","), settings, disabled};
  }

  llvm::cl::OptionCategory category{"Tile options"};
  llvm::cl::list<std::string> targets{
      "target",
      llvm::cl::desc(
          "The chip to compile for; an object file may have several"),
      llvm::cl::CommaSeparated, llvm::cl::value_desc("chip"),
      llvm::cl::cat(category)};
  llvm::cl::list<std::string> settings{
      "set", llvm::cl::desc("Give a tile.param a value"),
      llvm::cl::value_desc("name=value"), llvm::cl::CommaSeparated,
      llvm::cl::cat(category)};
  llvm::cl::list<Optimization> disabled{
      "disable", llvm::cl::desc("Leave an optimisation out"),
      getValues(kOptimizations), llvm::cl::CommaSeparated,
      llvm::cl::cat(category)};
};

} // namespace mlir::tile

#endif // TILE_TOOLS_COMPILEFLAGS_H
