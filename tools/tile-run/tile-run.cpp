//===- tile-run.cpp - Run, check and time a program -----------------------===//

#include "../Output.h"
#include "Flags.h"
#include "Inputs.h"
#include "Npy.h"
#include "Tile/Execution/Comparison.h"
#include "Tile/Execution/Devices.h"
#include "Tile/Execution/Executable.h"
#include "Tile/Execution/Stopwatch.h"
#include "Tile/Pipelines/DebugFlags.h"
#include "Tile/Pipelines/Files.h"
#include "Tune.h"
#include "Twin.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/InitLLVM.h"

#include <chrono>

using namespace mlir;
using namespace mlir::tile;
namespace cl = llvm::cl;
using llvm::Error;

namespace {
class Runner {
public:
  Runner(Flags &flags, Program &program) : flags(flags), program(program) {}

  void run() {
    const Signature &signature = program.getSignature();
    Assignments outputs = orExit(parseAssignments(
        "--output", flags.outputs,
        llvm::map_to_vector(signature, std::mem_fn(&Argument::name))));
    std::vector<HostTensor> tensors = make(Filling::SmallIntegers);
    std::vector<HostTensor> expected;
    if (flags.check && !isOn(Device::Cpu))
      for (const HostTensor &tensor : tensors)
        expected.push_back(orExit(tensor.clone()));

    announceDevice();
    if (flags.banks && !isOn(Device::Sim))
      orExit(makeError(
          "only the simulator counts bank conflicts; add --device=sim"));
    Error error = program.run(view(tensors));
    llvm::errs() << program.getRemarks();
    orExit(std::move(error));
    for (auto [argument, tensor] : llvm::zip_equal(signature, tensors)) {
      if (argument.isWritten)
        llvm::outs() << argument.name << ": " << summarize(tensor) << "\n";
      if (outputs.contains(argument.name))
        orExit(writeNpy(outputs[argument.name], tensor));
    }
    llvm::outs().flush();
    if (flags.check)
      check(tensors, expected);
    if (flags.bench)
      bench();
  }

private:
  bool isOn(Device device) const { return program.getDevice() == device; }

  std::vector<HostTensor> make(Filling filling) const {
    return orExit(makeArguments(program.getSignature(), flags.inputs,
                                flags.dims, filling));
  }

  void announceDevice() const {
    StringRef note = program.getDeviceNote();
    if (isOn(Device::Sim) && !note.empty())
      llvm::outs() << "no GPU to run on: " << note << "\n";
    if (isOn(Device::Sim) || isOn(Device::Cpu))
      note = isOn(Device::Sim) ? "the simulator" : "the CPU reference";
    llvm::outs() << "running " << program.getFunctionName() << " on " << note
                 << "\n";
    llvm::outs().flush();
  }

  void check(ArrayRef<HostTensor> tensors, ArrayRef<HostTensor> expected) {
    if (isOn(Device::Cpu))
      orExit(makeError("nothing was checked: --check compares a GPU or the "
                       "simulator with the reference, and only that ran"));
    Rounding rounding =
        orExit(flags.twin.empty() ? program.runReference(view(expected))
                                  : runTwin(flags, view(expected)));
    for (auto [argument, found, wanted] :
         llvm::zip_equal(program.getSignature(), tensors, expected))
      if (std::string mismatch = findMismatch(argument.name, found, wanted,
                                              "the reference", rounding);
          !mismatch.empty())
        orExit(makeError("check failed: " + mismatch));
    if (rounding.isExact) {
      llvm::outs() << "check passed: every element equals the reference's\n";
      return;
    }
    llvm::outs() << llvm::formatv("check passed: every element is within "
                                  "{0:e2} x (|reference| + rms)",
                                  rounding.getBound(0, 1, 0));
    if (rounding.factorEpsilon != 0)
      llvm::outs() << llvm::formatv(" + {0:e2} x its row's peak",
                                    rounding.factorEpsilon);
    llvm::outs() << "\n";
  }

  double timeOnGpu(Program::Arguments arguments) {
    constexpr size_t kRounds = 21;
    std::unique_ptr<Gpu> gpu = openGpu(0, *findChip(program.getTarget()));
    if (!gpu)
      orExit(takeRuntimeError());
    Stopwatch stopwatch = orExit(Stopwatch::create(*gpu, 0, arguments));
    Stopwatch::Graph graph = orExit(stopwatch.capture(program));
    std::vector<double> seconds(kRounds);
    for (double &each : seconds)
      each = orExit(stopwatch.time(graph));
    return getMedian(seconds);
  }

  void bench() {
    if (isOn(Device::Sim))
      orExit(makeError("nothing was timed: the simulator has no clock"));
    std::vector<HostTensor> tensors = make(Filling::Normal);
    if (!isOn(Device::Cpu)) {
      llvm::outs() << llvm::formatv(
          "time: {0:F2} us, the median of replays of a graph\n",
          1e6 * timeOnGpu(view(tensors)));
      return;
    }
    auto start = std::chrono::steady_clock::now();
    orExit(program.run(view(tensors)));
    std::chrono::duration<double, std::micro> time =
        std::chrono::steady_clock::now() - start;
    llvm::outs() << llvm::formatv(
        "time: {0:F2} us, one run of the CPU reference\n", time.count());
  }

  Flags &flags;
  Program &program;
  llvm::ExitOnError orExit;
};
} // namespace

static Error explain(const Flags &flags, Program &program) {
  // Sizes decide how rows are aligned, and so which instructions move them.
  llvm::Expected<std::vector<TileTensor>> layouts =
      layOutArguments(program.getSignature(), flags.inputs, flags.dims);
  if (!layouts)
    return layouts.takeError();
  Explanation explanation;
  if (Error error = program.explain(*layouts).moveInto(explanation))
    return error;
  if (flags.explains)
    llvm::outs() << explanation.text;
  if (flags.pictures.empty())
    return Error::success();
  if (std::error_code code = llvm::sys::fs::create_directories(flags.pictures))
    return makeError("cannot make " + flags.pictures + ": " + code.message());
  for (const Explanation::Picture &picture : explanation.pictures) {
    std::string path = flags.pictures + "/" + picture.fileName;
    if (Error error = writeFile(path, picture.svg))
      return makeError("cannot write " + toString(std::move(error)));
    llvm::outs() << path << " shows " << picture.title << "\n";
  }
  return Error::success();
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  surviveFileLimits();
  if (argc == 2 && argv[1] == kWorkerFlag) {
    serveTuner();
    return 0;
  }
  static Flags flags;
  cl::HideUnrelatedOptions({&flags.category, &registerDebugFlags()});
  cl::ParseCommandLineOptions(argc, argv,
                              "Runs, checks, times and tunes a Tile program\n");

  llvm::ExitOnError orExit;
  if (!flags.twin.empty() && !flags.check && !flags.tunes && !flags.retunes)
    orExit(makeError("--twin needs --check or --tune"));
  std::unique_ptr<llvm::MemoryBuffer> source = orExit(readSource(flags.path));
  PipelineOptions pipeline;
  if (flags.tunes || flags.retunes) {
    pipeline = orExit(tuneByFlags(flags, *source));
    if (!flags.wantsResults() && !flags.wantsExplanation())
      return 0;
  } else {
    if (!flags.tries.empty() || flags.limit.getNumOccurrences() ||
        flags.timeout.getNumOccurrences())
      orExit(makeError("--try, --tune-limit and --tune-timeout need --tune"));
    if (!flags.tuning.empty() && !flags.function.empty())
      flags.selectors.push_back("function=" + flags.function);
    // The sizes choose among searches, if one is for them.
    std::vector<std::string> selectors = flags.selectors;
    llvm::append_range(selectors, flags.dims);
    pipeline = flags.getUntuned();
    if (flags.tuning.empty() ||
        errorToBool(applyTuning(flags.tuning, selectors, pipeline)))
      pipeline = flags.get();
  }
  // This process never forks, so it can learn at once whether it has a GPU.
  findGpu(flags.getProgramOptions(pipeline).device, 0);
  std::unique_ptr<Program> program =
      orExit(Program::create(*source, flags.getProgramOptions(pipeline)));
  if (flags.wantsExplanation())
    orExit(explain(flags, *program));
  if (!flags.wantsExplanation() || flags.wantsResults())
    Runner(flags, *program).run();
}
