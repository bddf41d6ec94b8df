//===- Flags.h - The flags of tile-run --------------------------*- C++ -*-===//

#ifndef TILE_TOOLS_TILE_RUN_FLAGS_H
#define TILE_TOOLS_TILE_RUN_FLAGS_H

#include "../CompileFlags.h"
#include "Tile/Execution/Devices.h"
#include "Tile/Tuning/Tuner.h"

namespace mlir::tile {

struct Flags : CompileFlags {
  ProgramOptions getProgramOptions(PipelineOptions pipeline) const {
    return {std::move(pipeline), device, function, seed, banks, CacheOptions()};
  }

  bool wantsExplanation() const { return explains || !pictures.empty(); }
  /// Whether a flag needs the program to be run.
  bool wantsResults() const {
    return check || bench || banks || !outputs.empty();
  }

  llvm::cl::opt<std::string> path{llvm::cl::Positional, llvm::cl::Required,
                                  llvm::cl::desc("<program>"),
                                  llvm::cl::cat(category)};
  llvm::cl::opt<Device, false, ChoiceParser<Device, kDevices>> device{
      "device", llvm::cl::desc("Where to run"), llvm::cl::init(Device::Auto),
      getValues(kDevices), llvm::cl::cat(category)};
  llvm::cl::opt<std::string> function{
      "function", llvm::cl::desc("The function to run, if there are several"),
      llvm::cl::cat(category)};
  llvm::cl::opt<uint64_t> seed{
      "seed", llvm::cl::desc("How the simulator interleaves warps and copies"),
      llvm::cl::cat(category)};
  llvm::cl::opt<bool> banks{
      "bank-conflicts",
      llvm::cl::desc("Have the simulator count conflicts in shared memory"),
      llvm::cl::cat(category)};
  llvm::cl::opt<bool> explains{
      "explain", llvm::cl::desc("Say what the compiler has chosen, and why"),
      llvm::cl::cat(category)};
  llvm::cl::opt<std::string> pictures{
      "draw", llvm::cl::desc("Draw the layout of every tile, as SVG"),
      llvm::cl::value_desc("folder"), llvm::cl::cat(category)};
  llvm::cl::opt<bool> check{
      "check", llvm::cl::desc("Compare the results with the reference"),
      llvm::cl::cat(category)};
  llvm::cl::opt<std::string> twin{
      "twin",
      llvm::cl::desc("Check against the reference of another program, which "
                     "has the same arguments"),
      llvm::cl::value_desc("file"), llvm::cl::cat(category)};
  llvm::cl::opt<bool> bench{"bench", llvm::cl::desc("Time the program"),
                            llvm::cl::cat(category)};
  llvm::cl::list<std::string> dims{"dim", llvm::cl::desc("Give a dynamic size"),
                                   llvm::cl::value_desc("name=count"),
                                   llvm::cl::CommaSeparated,
                                   llvm::cl::cat(category)};
  llvm::cl::list<std::string> inputs{
      "input", llvm::cl::desc("Read a tensor, or give a scalar"),
      llvm::cl::value_desc("name=file.npy|number"), llvm::cl::cat(category)};
  llvm::cl::list<std::string> outputs{
      "output", llvm::cl::desc("Write a tensor"),
      llvm::cl::value_desc("name=file.npy"), llvm::cl::cat(category)};

  llvm::cl::opt<bool> tunes{
      "tune", llvm::cl::desc("Search for the fastest parameters and switches"),
      llvm::cl::cat(category)};
  llvm::cl::opt<bool> retunes{
      "retune",
      llvm::cl::desc("The same, even if the file has the search already"),
      llvm::cl::cat(category)};
  llvm::cl::list<std::string> tries{
      "try", llvm::cl::desc("Give a tile.param other candidates"),
      llvm::cl::value_desc("name=value,value"), llvm::cl::cat(category)};
  llvm::cl::opt<unsigned> limit{
      "tune-limit",
      llvm::cl::desc("Stop when so many of the model's best have passed"),
      llvm::cl::value_desc("count"), llvm::cl::cat(category)};
  llvm::cl::opt<double> timeout{
      "tune-timeout", llvm::cl::desc("When a candidate counts as hung"),
      llvm::cl::value_desc("seconds"),
      llvm::cl::init(TunerOptions().timeoutSeconds), llvm::cl::cat(category)};
};

} // namespace mlir::tile

#endif // TILE_TOOLS_TILE_RUN_FLAGS_H
