//===- Tuner.h - Finding the fastest of some candidates ---------*- C++ -*-===//
//
// Threads screen the candidates, and compile them into a cache in the order of
// the model. One other process, the worker, runs them. A fault ruins a GPU's
// context and nothing can stop a kernel that hangs, so after either the worker
// is killed, and the next candidate starts a new one.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TUNING_TUNER_H
#define TILE_TUNING_TUNER_H

#include "Tile/Execution/Comparison.h"
#include "Tile/Tuning/Space.h"

#include <atomic>

namespace mlir::tile {

/// The arguments of one call.
struct Workload {
  std::vector<HostTensor> checked;
  /// If this is empty, the checked arguments are also the timed ones.
  std::vector<HostTensor> timed;
  /// If the caller knows the results, an entry for each argument. Those that
  /// were made by default are not compared.
  std::vector<HostTensor> expected;
  /// The numbers of the outputs that a call allocates.
  std::vector<size_t> allocated;
};

struct TunerOptions {
  /// For every candidate, which brings its own pipeline.
  ProgramOptions program;
  /// Where the search is kept, and resumed. If it is empty, in the cache.
  std::string file;
  /// Whether to start anew even if the file has this search.
  bool forgets = false;
  /// Whether, with no GPU, to take what one has measured of the same problem.
  bool adopts = false;
  /// A round ends when this many candidates have passed. 0 means no limit.
  size_t limit = 0;
  /// For one run of a candidate.
  double timeoutSeconds = 30;

  bool checks = true;
  /// Around what the caller expects.
  Tolerance tolerance;
  /// If given, it compares instead: it says what is wrong, or nothing.
  std::function<std::string(size_t workload, ArrayRef<HostTensor> found)> judge;

  /// Starts a process that calls serveTuner.
  std::vector<std::string> workerCommand;
  /// Takes each line of progress.
  std::function<void(StringRef)> say;
  /// Another thread or a signal may set it. The search then ends unfinished.
  const std::atomic<bool> *isInterrupted = nullptr;
};

/// Fails unless a candidate is usable, or the search is interrupted.
llvm::Expected<Search> tune(const Space &space, std::vector<Workload> workloads,
                            const TunerOptions &options);

/// The worker's main function. Its standard input is the socket.
void serveTuner();

/// The best candidates as a table, and what became of the others.
std::string tabulate(const Search &search);

} // namespace mlir::tile

#endif // TILE_TUNING_TUNER_H
