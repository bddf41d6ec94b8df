//===- Worker.h - A tuner's hold on its worker ------------------*- C++ -*-===//

#ifndef TILE_LIB_TUNING_WORKER_H
#define TILE_LIB_TUNING_WORKER_H

#include "Channel.h"
#include "Tile/Tuning/Tuner.h"

#include <set>

namespace mlir::tile {

/// The process starts when it is needed, and any failure ends it. An error's
/// code is timed_out after a hang, and interrupted after an interruption.
class Worker {
public:
  Worker(ArrayRef<Workload> workloads, const TunerOptions &options)
      : workloads(workloads), options(options) {}
  ~Worker() { stop(); }
  Worker(const Worker &) = delete;
  Worker &operator=(const Worker &) = delete;

  /// On fresh copies of the arguments. It gives a hash of the results.
  llvm::Expected<uint64_t> run(const Build &build, size_t workload);
  /// Those of the last run. Arguments that it has not written come back as made
  /// by default.
  llvm::Expected<std::vector<HostTensor>> fetch(size_t workload);
  /// The seconds of one call, from one replay of a graph.
  llvm::Expected<double> time(const Build &build, size_t workload);

private:
  llvm::Error start();
  /// How the process has ended.
  std::string stop();
  llvm::Expected<Message> ask(Request request, size_t workload,
                              ArrayRef<StringRef> details);
  llvm::Error hold(Request request, size_t workload,
                   ArrayRef<HostTensor> tensors);

  ArrayRef<Workload> workloads;
  const TunerOptions &options;
  pid_t process = 0;
  int socket = -1;
  std::set<std::pair<Request, size_t>> held;
};

} // namespace mlir::tile

#endif // TILE_LIB_TUNING_WORKER_H
