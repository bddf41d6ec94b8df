//===- TuningFile.h - What searches have found, on disk ---------*- C++ -*-===//
//
// docs/tuning.md gives the format.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PIPELINES_TUNINGFILE_H
#define TILE_PIPELINES_TUNINGFILE_H

#include "Tile/Pipelines/Pipelines.h"
#include "llvm/Support/JSON.h"

#include <map>

namespace mlir::tile {

/// One point of a search space. Only a front end's values may be other than
/// integers.
struct Choice {
  /// Null if the choice has no such setting.
  const llvm::json::Value *find(StringRef name) const;
  void set(StringRef name, llvm::json::Value value);
  /// Like "block_M=64,stages=2 without tma".
  std::string describe() const;
  /// The same for equal choices, in whatever order they have their settings.
  std::string identify() const;

  std::vector<std::pair<std::string, llvm::json::Value>> settings;
  std::vector<Optimization> disabled;
};

/// What is known of a candidate, from best to worst.
enum class Outcome : uint8_t {
  Confirmed,
  Timed,
  Slow,
  Checked,
  Estimated,
  Skipped,
  Same,
  Unfit,
  Wrong,
  Failed,
  Hung,
};
StringRef getName(Outcome outcome);

struct Trial {
  bool isMeasured() const { return outcome <= Outcome::Slow; }
  bool hasRun() const { return outcome <= Outcome::Checked; }
  bool isUsable() const { return outcome <= Outcome::Estimated; }
  bool hasBrokenDown() const { return outcome >= Outcome::Failed; }

  Choice choice;
  Outcome outcome = Outcome::Skipped;
  /// The time of one call, as measured and as modelled. 0 if not known.
  double seconds = 0;
  double estimate = 0;
  std::string reason;
};

struct Search {
  /// Like "M=64,N=32".
  std::string describeProblem() const;
  /// Whether both searches are for one function, target, device and problem.
  bool isRivalOf(const Search &other) const {
    return std::tie(function, target, device, problem) ==
           std::tie(other.function, other.target, other.device, other.problem);
  }
  /// Whether `rival` can be dropped: it is an earlier state of this search,
  /// this search has tried all its usable candidates, or it is for another
  /// program.
  bool supersedes(const Search &rival) const;

  std::string function;
  std::string target;
  /// The GPU's name. Empty if nothing was measured.
  std::string device;
  /// The sizes, the scalars, and the settings that were not searched.
  std::map<std::string, std::string> problem;
  /// What the results were compared with.
  std::string check;
  /// A hash of all that the outcomes depend on.
  std::string key;
  /// The Digest of the winner's function. `source` is empty where each
  /// candidate has a function of its own.
  std::string program;
  std::string source;
  /// For a search from Python: the version of the IR that Python prints for a
  /// kernel. `program` can be compared only within one version.
  int64_t printer = 0;
  bool isFinished = false;
  /// The best trial comes first. In a file, the first is always usable.
  std::vector<Trial> trials;
};

llvm::Expected<std::vector<Search>> readTuningFile(StringRef path);

/// Makes the file if there is none, and replaces the rivals that `search`
/// supersedes. A search with no trials only removes them. Several processes may
/// update one file at once.
llvm::Error updateTuningFile(StringRef path, const Search &search);

} // namespace mlir::tile

#endif // TILE_PIPELINES_TUNINGFILE_H
