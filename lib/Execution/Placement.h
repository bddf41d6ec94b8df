//===- Placement.h - Which code a program runs on which device --*- C++ -*-===//

#ifndef TILE_LIB_EXECUTION_PLACEMENT_H
#define TILE_LIB_EXECUTION_PLACEMENT_H

#include "Tile/Execution/Compiler.h"
#include "Tile/Execution/Devices.h"

namespace mlir::tile {

/// It asks the drivers nothing until it must.
class Placement {
public:
  struct Code {
    Compiler &compiler;
    Compiler::Form form;
  };

  Placement(llvm::MemoryBufferRef source, const ProgramOptions &options)
      : options(options), main(source, options.pipeline, options.cache) {}

  /// Reads the source, and compiles what the first call will likely need.
  llvm::Error load(std::string &functionName, Signature &signature);

  /// That of the named target, or of the options' GPU.
  Compiler &getMain() { return main; }
  /// Where tensors in host memory are run.
  const ChosenDevice &getDevice();
  llvm::Expected<Code> getCodeFor(int gpu);
  std::string getRemarks();

private:
  llvm::Error choose();
  llvm::Error precompile(const Signature &signature);
  llvm::Expected<Compiler &> getCompilerFor(const Chip &chip);

  const ProgramOptions &options;
  Compiler main;
  /// Whether no target is named, so that each GPU gets its own chip's code.
  bool followsGpu = false;

  std::mutex mutex;
  std::optional<ChosenDevice> device;
  std::map<const Chip *, std::unique_ptr<Compiler>> others;
  std::map<int, Code> byGpu;
};

} // namespace mlir::tile

#endif // TILE_LIB_EXECUTION_PLACEMENT_H
