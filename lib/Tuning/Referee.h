//===- Referee.h - What candidates are held to ------------------*- C++ -*-===//

#ifndef TILE_LIB_TUNING_REFEREE_H
#define TILE_LIB_TUNING_REFEREE_H

#include "Checker.h"
#include "Race.h"

#include <deque>

namespace mlir::tile {

class Referee {
public:
  /// `entries` are the search's, in the order of the space.
  Referee(const std::deque<Entry> &entries, ArrayRef<Workload> workloads,
          const TunerOptions &options, Worker &worker);

  /// Runs the candidate, and gives it its outcome unless its results are right.
  bool check(Entry &entry);
  /// What results have been compared with. Empty if none has.
  StringRef getStandard() const { return standard; }
  /// A baseline that nobody vouches for may be the one that is wrong. This
  /// says why it is in doubt, or nothing.
  std::string findDoubt() const;

private:
  llvm::Expected<std::vector<HostTensor>> run(const Build &build,
                                              size_t workload);
  void adopt(const Entry &entry);
  llvm::Error findBaseline(size_t workload);
  /// Whether some candidate reads the argument and leaves it as it is.
  bool isInput(size_t workload, size_t argument) const;

  const std::deque<Entry> &entries;
  const TunerOptions &options;
  Worker &worker;
  std::deque<Checker> checkers;
  DenseSet<const Entry *> triedAsBaseline;
  /// Candidates that are wrong only in what they leave unwritten. They have no
  /// vote.
  DenseSet<const Entry *> incomplete;
  /// A baseline with gaps, of which some candidate leaves more or fewer.
  std::string disputed;
  std::string whyNoBaseline;
  std::string standard;
};

} // namespace mlir::tile

#endif // TILE_LIB_TUNING_REFEREE_H
