//===- Checker.h - Whether a candidate's results are right ------*- C++ -*-===//

#ifndef TILE_LIB_TUNING_CHECKER_H
#define TILE_LIB_TUNING_CHECKER_H

#include "Screening.h"
#include "Tile/Tuning/Tuner.h"

#include <set>

namespace mlir::tile {

/// Fails if a comparison with these would prove nothing.
llvm::Error checkWorth(ArrayRef<HostTensor> expected);
/// Whether it reads floats, and all are 0, as a warm-up call's may be.
bool readsOnlyZeros(const Signature &signature, const Workload &workload);

/// For one workload.
class Checker {
public:
  Checker(const Workload &workload, size_t number, const TunerOptions &options)
      : workload(workload), number(number), options(options) {}

  /// Whether the right results are still to be found.
  bool needsBaseline() const {
    return options.checks && workload.expected.empty() && peer.empty();
  }
  /// Takes a candidate's results for right, unless they would prove nothing.
  llvm::Error adopt(std::vector<HostTensor> results, const Findings &findings,
                    std::string name);
  /// What it calls those results. Empty if it has adopted none.
  StringRef getBaseline() const { return peer; }

  /// Whether those results may lack elements that a right kernel writes.
  bool mayBeIncomplete(const Signature &signature) const {
    return hasGap(baseline, signature);
  }
  /// Whether `results` are those, with all the rest written.
  bool completeBaseline(ArrayRef<HostTensor> results,
                        const Signature &signature) const {
    return !hasGap(results, signature) && writesMore(results, baseline);
  }
  /// Whether `results` differ from those only by writing more, or less.
  bool differInExtent(ArrayRef<HostTensor> results) const {
    return !baseline.empty() &&
           (writesMore(baseline, results) || writesMore(results, baseline));
  }

  /// What is wrong, or nothing. Where nothing is expected of an argument, it is
  /// scratch, unless `isInput`.
  std::string compare(ArrayRef<HostTensor> results, const Findings &findings,
                      function_ref<bool(size_t)> isInput) const;

  /// Hashes of the results that have passed. Most candidates repeat one.
  std::set<uint64_t> passed;

private:
  bool hasGap(ArrayRef<HostTensor> results, const Signature &signature) const;
  bool writesMore(ArrayRef<HostTensor> more, ArrayRef<HostTensor> less) const;

  const Workload &workload;
  size_t number;
  const TunerOptions &options;
  std::vector<HostTensor> baseline;
  std::string peer;
  Rounding peerRounding;
};

} // namespace mlir::tile

#endif // TILE_LIB_TUNING_CHECKER_H
