//===- CompileFlags.h - The flags of tools that compile ---------*- C++ -*-===//

#ifndef TILE_TOOLS_COMPILEFLAGS_H
#define TILE_TOOLS_COMPILEFLAGS_H

#include "Tile/Pipelines/Choices.h"
#include "Tile/Pipelines/Errors.h"

namespace mlir::tile {

/// Takes a name in any letter case, and lists the names after a wrong one.
template <typename Enum, const auto &Table>
struct ChoiceParser : llvm::cl::parser<Enum> {
  using llvm::cl::parser<Enum>::parser;

  bool parse(llvm::cl::Option &flag, StringRef, StringRef text, Enum &value) {
    llvm::ExitOnError()(
        parseChoice(("--" + flag.ArgStr).str(), text, Table, value));
    return false;
  }
};

struct CompileFlags {
  PipelineOptions getUntuned() {
    return {llvm::join(targets, ","), settings, disabled};
  }

  /// Exits if the tuning file cannot be applied.
  PipelineOptions tune(PipelineOptions options) {
    llvm::ExitOnError orExit;
    if (tuning.empty() && !selectors.empty())
      orExit(makeError("--tuned-for needs --tuning"));
    if (!tuning.empty())
      orExit(applyTuning(tuning, selectors, options));
    return options;
  }
  PipelineOptions get() { return tune(getUntuned()); }

  /// For each target, and at least one.
  std::vector<PipelineOptions> getEach() {
    std::vector<PipelineOptions> each;
    for (const std::string &target : targets)
      each.push_back(tune({target, settings, disabled}));
    return each.empty() ? std::vector{get()} : each;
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
  llvm::cl::list<Optimization, bool, ChoiceParser<Optimization, kOptimizations>>
      disabled{"disable", llvm::cl::desc("Leave an optimisation out"),
               getValues(kOptimizations), llvm::cl::CommaSeparated,
               llvm::cl::cat(category)};
  llvm::cl::opt<std::string> tuning{
      "tuning", llvm::cl::desc("The file that holds the results of --tune"),
      llvm::cl::value_desc("file.json"), llvm::cl::cat(category)};
  llvm::cl::list<std::string> selectors{
      "tuned-for", llvm::cl::desc("Choose among that file's searches"),
      llvm::cl::value_desc("name=value"), llvm::cl::CommaSeparated,
      llvm::cl::cat(category)};
};

} // namespace mlir::tile

#endif // TILE_TOOLS_COMPILEFLAGS_H
