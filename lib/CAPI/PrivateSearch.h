//===- PrivateSearch.h - A search as Python describes it --------*- C++ -*-===//
//
// python/tile_mlir/_runtime/tuner_api.py must mirror these.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_CAPI_PRIVATESEARCH_H
#define TILE_LIB_CAPI_PRIVATESEARCH_H

#include "Tile-c/Program.h"
#include "Tile/Execution/Comparison.h"

#include <atomic>

namespace mlir::tile {

struct PrivateCandidate {
  /// As JSON: a list of pairs of a name and a value.
  const char *settings;
  const char *name;
  /// Its MLIR text, unless it has a failure.
  const char *source;
  const char *failure;
  const TileOption *options;
  size_t optionCount;
  size_t workload;
};

/// A tensor with no data is poisoned, or else not expected.
struct PrivateWorkload {
  const TileTensor *arguments;
  /// May be null.
  const TileTensor *expected;
  size_t count;
};

struct PrivateSearch {
  const PrivateCandidate *candidates;
  size_t candidateCount;
  const PrivateWorkload *workloads;
  size_t workloadCount;
  const TileOption *options;
  size_t optionCount;
  /// The values that all candidates were traced with.
  const TileOption *fixed;
  size_t fixedCount;
  /// It ends with null.
  const char *const *workerCommand;
  const char *file;
  size_t limit;
  double timeoutSeconds;
  Tolerance tolerance;
  int32_t gpu;
  bool checks;
  std::atomic<bool> isInterrupted;
  void (*say)(const char *line);
  /// May be null. It gives null if the results are right.
  const char *(*judge)(size_t workload, const TileTensor *results);
};

} // namespace mlir::tile

#endif // TILE_LIB_CAPI_PRIVATESEARCH_H
