//===- Tune.cpp - tile-run --tune -----------------------------------------===//

#include "Tune.h"

#include "Inputs.h"
#include "Tile/Transforms/Utils/Assignment.h"
#include "Twin.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/ScopedPrinter.h"

#include <csignal>

using namespace mlir;
using namespace mlir::tile;
using llvm::Error;
using llvm::Expected;

static std::atomic<bool> isInterrupted = false;

/// Takes "a=1,2,b=3" as well as a flag for each name.
static Expected<std::vector<Parameter>>
parseTries(ArrayRef<std::string> flags) {
  std::vector<Parameter> parameters;
  for (StringRef flag : flags) {
    size_t before = parameters.size();
    for (StringRef item : llvm::split(flag, ',')) {
      if (item.contains('=')) {
        Assignment first(item);
        if (llvm::any_of(parameters, [&](Parameter &each) {
              return each.name == first.name;
            }))
          return makeError("--try gives '" + first.name + "' twice");
        parameters.push_back({first.name.str(), {}});
        item = first.value;
      }
      if (parameters.size() == before ||
          item.trim().getAsInteger(10, parameters.back().values.emplace_back()))
        return makeError("--try needs a name and whole numbers, like "
                         "block_M=64,128; found '" +
                         flag + "'");
    }
  }
  return parameters;
}

static Expected<TunerOptions> readOptions(Flags &flags) {
  if (!flags.selectors.empty())
    return makeError("--tuned-for chooses among searches that are done, so it "
                     "does not go with --tune");
  if (std::isnan(flags.timeout) || flags.timeout <= 0)
    return makeError("--tune-timeout must be above 0");
  if (flags.tuning.empty() && flags.path == "-")
    return makeError("name a file for the results with --tuning");
  TunerOptions options;
  options.program = flags.getProgramOptions(flags.getUntuned());
  options.file =
      flags.tuning.empty()
          ? (llvm::sys::path::stem(flags.path) + ".tuning.json").str()
          : flags.tuning;
  options.forgets = flags.retunes;
  options.limit = flags.limit;
  options.timeoutSeconds = flags.timeout;
  // This is the running file, even if a build has replaced it since.
  options.workerCommand = {"/proc/self/exe", kWorkerFlag.str()};
  options.say = [](StringRef line) { llvm::errs() << (line + "\n").str(); };
  options.isInterrupted = &isInterrupted;
  return options;
}

static Expected<Search> search(Flags &flags, llvm::MemoryBufferRef source,
                               const TunerOptions &options) {
  Expected<std::vector<Parameter>> tries = parseTries(flags.tries);
  Expected<Space> space =
      tries ? readSpace(source, options.program, *tries) : tries.takeError();
  if (!space)
    return space.takeError();
  std::vector<Workload> workloads(1);
  auto make = [&](Filling filling, std::vector<HostTensor> &tensors) {
    return makeArguments(space->signature, flags.inputs, flags.dims, filling)
        .moveInto(tensors);
  };
  if (Error error = make(Filling::SmallIntegers, workloads[0].checked))
    return error;
  if (!flags.twin.empty()) {
    if (Error error = make(Filling::SmallIntegers, workloads[0].expected))
      return error;
    if (Error error = runTwin(flags, view(workloads[0].expected)).takeError())
      return error;
  }
  if (findGpu(options.program.device, options.program.gpu))
    if (Error error = make(Filling::Normal, workloads[0].timed))
      return error;

  for (int number : {SIGINT, SIGTERM})
    std::signal(number, [](int each) {
      isInterrupted = true;
      std::signal(each, SIG_DFL);
    });
  Expected<Search> found = tune(*space, std::move(workloads), options);
  for (int number : {SIGINT, SIGTERM})
    std::signal(number, SIG_DFL);
  return found;
}

Expected<PipelineOptions> tile::tuneByFlags(Flags &flags,
                                            llvm::MemoryBufferRef source) {
  Expected<TunerOptions> options = readOptions(flags);
  Expected<Search> found =
      options ? search(flags, source, *options) : options.takeError();
  if (!found)
    return found.takeError();
  if (found->trials.empty() || !found->trials.front().isUsable())
    return makeError("interrupted before any candidate had passed");
  llvm::outs() << tabulate(*found) << "results: " << options->file << "\n";
  llvm::outs().flush();
  if (!found->isFinished)
    return makeError("interrupted; the same command goes on from here");
  const Choice &best = found->trials.front().choice;
  PipelineOptions pipeline{found->target, {}, best.disabled};
  for (const auto &[name, value] : best.settings)
    pipeline.settings.push_back(name + "=" + llvm::to_string(value));
  return pipeline;
}
