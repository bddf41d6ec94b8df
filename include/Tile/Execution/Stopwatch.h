//===- Stopwatch.h - Timing programs on a GPU -------------------*- C++ -*-===//

#ifndef TILE_EXECUTION_STOPWATCH_H
#define TILE_EXECUTION_STOPWATCH_H

#include "Tile/Execution/GpuArguments.h"

namespace mlir::tile {

/// It holds copies of some arguments, through which runs rotate so that the L2
/// cache holds none of them.
class Stopwatch {
public:
  /// Some runs of one program.
  struct Graph {
    Gpu::Handle handle;
    size_t runs;
  };

  /// The GPU, which has that number, and the scalars must outlive it.
  static llvm::Expected<Stopwatch> create(const Gpu &gpu, int ordinal,
                                          Program::Arguments arguments);

  llvm::Expected<Graph> capture(Program &program) const;
  /// The seconds of one run, from one replay.
  llvm::Expected<double> time(const Graph &graph) const;

private:
  Stopwatch(const Gpu &gpu, int ordinal) : gpu(&gpu), ordinal(ordinal) {}
  llvm::Expected<Graph> capture(Program &program, size_t runs) const;

  const Gpu *gpu;
  int ordinal;
  std::vector<GpuArguments> sets;
};

double getMedian(std::vector<double> numbers);

} // namespace mlir::tile

#endif // TILE_EXECUTION_STOPWATCH_H
