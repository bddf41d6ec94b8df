//===- Record.h - A search and its file -------------------------*- C++ -*-===//

#ifndef TILE_LIB_TUNING_RECORD_H
#define TILE_LIB_TUNING_RECORD_H

#include "Screening.h"
#include "Tile/Tuning/Tuner.h"

namespace mlir::tile {

class Record {
public:
  /// `device` is the GPU's name, if there is one.
  Record(const Space &space, ArrayRef<Workload> workloads,
         const TunerOptions &options, const Interface &interface,
         std::string device);

  /// Reads the file, so that one that cannot serve is refused before any work.
  llvm::Error open();
  /// A search in the file that makes this one needless.
  const Search *findAnswer() const { return answer ? &*answer : nullptr; }
  /// What an unfinished search has learnt of the choice, if that need not be
  /// tried again.
  const Trial *recall(const Choice &choice) const;

  /// Disregards what the file has.
  void forget();
  /// Takes the search out of the file.
  llvm::Error withdraw();

  /// Ranks the trials. It writes them once one is usable, until then keeping
  /// what the file has.
  llvm::Error save(std::vector<Trial> trials);

  Search search;
  /// Empty if it is kept nowhere.
  std::string path;

private:
  bool mayAdopt(const Search &other) const;

  const Space &space;
  const TunerOptions &options;
  std::optional<Search> answer;
  llvm::StringMap<Trial> earlier;
};

} // namespace mlir::tile

#endif // TILE_LIB_TUNING_RECORD_H
