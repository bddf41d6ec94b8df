//===- Stopwatch.cpp - Timing programs on a GPU ---------------------------===//

#include "Tile/Execution/Stopwatch.h"

#include "Tile/Execution/Executable.h"
#include "Tile/Runtime/Tensor.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::Expected;

static constexpr int64_t kMaxSets = 256;
/// A graph this long hides the cost of starting it.
static constexpr double kEnoughRuns = 16;
static constexpr double kEnoughSeconds = 1e-3;

Expected<Stopwatch> Stopwatch::create(const Gpu &gpu, int ordinal,
                                      Program::Arguments arguments) {
  int64_t bytes = 1;
  for (const TileTensor &argument : arguments)
    bytes += getSpanBytes(argument);
  Stopwatch made(gpu, ordinal);
  made.sets.resize(std::min(kMaxSets, 1 + 2 * gpu.getFacts().l2Bytes / bytes));
  for (GpuArguments &set : made.sets)
    if (!set.upload(gpu, arguments))
      return takeRuntimeError();
  return made;
}

Expected<Stopwatch::Graph> Stopwatch::capture(Program &program,
                                              size_t runs) const {
  std::string failure;
  Gpu::Handle handle = gpu->capture([&](void *stream) {
    for (size_t number = 0; number < runs && failure.empty(); ++number)
      failure = toString(
          program.launch(sets[number % sets.size()].get(), ordinal, stream));
    return failure.empty();
  });
  if (!handle)
    return failure.empty() ? takeRuntimeError()
                           : llvm::createStringError(failure);
  return Graph{std::move(handle), runs};
}

Expected<Stopwatch::Graph> Stopwatch::capture(Program &program) const {
  // This compiles and loads the kernels, which a capture does not allow.
  if (llvm::Error error = program.launchAndWait(sets.front().get(), ordinal))
    return error;
  Expected<Graph> probe = capture(program, 1);
  Expected<double> seconds = probe ? time(*probe) : probe.takeError();
  if (!seconds)
    return seconds.takeError();
  double runs = std::min(kEnoughRuns, std::ceil(kEnoughSeconds / *seconds));
  return capture(program,
                 llvm::alignTo(static_cast<size_t>(runs), sets.size()));
}

Expected<double> Stopwatch::time(const Graph &graph) const {
  std::optional<double> seconds = gpu->time(graph.handle);
  if (!seconds)
    return takeRuntimeError();
  return *seconds / static_cast<double>(graph.runs);
}

double tile::getMedian(std::vector<double> numbers) {
  llvm::sort(numbers);
  return numbers[numbers.size() / 2];
}
