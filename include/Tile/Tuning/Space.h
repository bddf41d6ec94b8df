//===- Space.h - The candidates of a search ---------------------*- C++ -*-===//

#ifndef TILE_TUNING_SPACE_H
#define TILE_TUNING_SPACE_H

#include "Tile/Execution/Program.h"
#include "Tile/Pipelines/TuningFile.h"

namespace mlir::tile {

/// Of one round of a search.
inline constexpr size_t kMaxCandidates = 4096;

struct Candidate {
  Choice choice;
  /// Its buffer must outlive the search.
  llvm::MemoryBufferRef source;
  PipelineOptions pipeline;
  /// The number of the arguments that it takes.
  size_t workload = 0;
  /// Why a front end could give no source.
  std::string failure;
};

struct Parameter {
  std::string name;
  /// The default comes first, if it is to be tried.
  SmallVector<int64_t> values;
};
/// Parameters that reach the same launches, so that their combinations count.
using ParameterGroup = std::vector<Parameter>;

struct Space {
  /// In the first round. Null if there is none.
  const Candidate *find(const Choice &choice) const;

  /// The first round. Unless the caller knows the results, the first candidate
  /// that runs defines them.
  std::vector<Candidate> candidates;
  /// Each is one more round, around the best candidate so far.
  std::vector<ParameterGroup> laterGroups;
  /// Whether a last round leaves out each optimisation in turn.
  bool triesSwitches = false;
  /// Whether the first candidate is right even if most others disagree.
  bool trustsFirst = false;
  /// Whether they differ only in their options, and are one program.
  bool sharesSource = false;
  /// Settings that all candidates share, and that may change their meaning.
  std::map<std::string, std::string> fixed;
  /// What the candidates take, if readSpace has made them.
  Signature signature;
};

/// The space of a program's `tile.param`s, but for those that `options` sets.
/// `values` gives some of them other candidates.
llvm::Expected<Space> readSpace(llvm::MemoryBufferRef source,
                                const ProgramOptions &options,
                                ArrayRef<Parameter> values);

/// `base` with each combination of the group's values.
std::vector<Candidate> vary(const Candidate &base, const ParameterGroup &group);

/// `base` without each optimisation that it has.
std::vector<Candidate> switchOff(const Candidate &base);

} // namespace mlir::tile

#endif // TILE_TUNING_SPACE_H
