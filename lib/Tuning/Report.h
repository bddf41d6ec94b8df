//===- Report.h - A search in words -----------------------------*- C++ -*-===//

#ifndef TILE_LIB_TUNING_REPORT_H
#define TILE_LIB_TUNING_REPORT_H

#include "Tile/Pipelines/TuningFile.h"

namespace mlir::tile {

/// The least is the best.
using Merit = std::tuple<Outcome, double, double>;
Merit getMerit(const Trial &trial);

/// Puts the best first, and keeps the order of equals.
template <typename T, typename GetTrial = std::identity>
void rank(std::vector<T> &items, GetTrial getTrial = {}) {
  std::multimap<Merit, T> ranked;
  for (const T &item : items)
    ranked.emplace(getMerit(std::invoke(getTrial, item)), item);
  llvm::copy(llvm::make_second_range(ranked), items.begin());
}

/// On one line.
std::string describe(const Trial &trial);

/// Two lines for each reason among the trials whose outcome is `first` or
/// worse.
std::string listReasons(ArrayRef<Trial> trials, Outcome first);

} // namespace mlir::tile

#endif // TILE_LIB_TUNING_REPORT_H
