//===- Race.h - Timing candidates against each other ------------*- C++ -*-===//
//
// A GPU's clock drifts with its temperature by more than good candidates
// differ. So a candidate is only ever timed alternately with the leader, the
// fastest so far, and its time is the leader's times the median of their
// ratios.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TUNING_RACE_H
#define TILE_LIB_TUNING_RACE_H

#include "Worker.h"

namespace mlir::tile {

/// A candidate in the course of a search.
struct Entry {
  /// Gives it the outcome that the error stands for. An interruption has none.
  void blame(llvm::Error error, Outcome outcome = Outcome::Failed);
  void settle(Outcome outcome, StringRef reason = {});

  Candidate candidate;
  Build build;
  Trial trial;
  /// Nothing if it does not compile.
  std::optional<Findings> findings;
  /// Whether the trial has its outcome.
  bool isSettled = false;
};

class Race {
public:
  explicit Race(Worker &worker) : worker(worker) {}

  /// Takes a candidate that is measured already.
  void add(Entry &entry) { field.push_back(&entry); }
  /// Times a candidate that has passed the check, and stops early if it is
  /// slow.
  void enter(Entry &entry);
  /// Times the few best for longer.
  void confirm();

private:
  struct Times {
    /// The entry's time over the leader's.
    double ratio;
    double leader;
  };
  /// The fastest come first.
  void sort();
  std::optional<double> time(Entry &entry);
  /// Nothing after a failure of either.
  std::optional<Times> duel(Entry &entry, Entry &leader, size_t rounds);

  Worker &worker;
  std::vector<Entry *> field;
};

} // namespace mlir::tile

#endif // TILE_LIB_TUNING_RACE_H
