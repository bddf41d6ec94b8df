//===- Report.cpp - A search in words -------------------------------------===//

#include "Report.h"

#include "Tile/Tuning/Tuner.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;

static constexpr size_t kRowsOfTable = 10;
/// Leaving an optimisation out must gain more than this.
static constexpr double kNoise = 0.01;

Merit tile::getMerit(const Trial &trial) {
  // How long it was timed for does not count, unless it is a finalist.
  return {trial.outcome == Outcome::Slow ? Outcome::Timed : trial.outcome,
          trial.seconds * (1 + kNoise * trial.choice.disabled.size()),
          trial.estimate};
}

static std::string describeTime(double seconds) {
  return seconds > 0 ? llvm::formatv("{0:F2} us", 1e6 * seconds).str() : "-";
}

std::string tile::describe(const Trial &trial) {
  return llvm::formatv("{0,-9} {1,12}  {2}{3}{4}", getName(trial.outcome),
                       describeTime(trial.seconds), trial.choice.describe(),
                       trial.reason.empty() ? "" : ": ", trial.reason);
}

std::string tile::listReasons(ArrayRef<Trial> trials, Outcome first) {
  llvm::MapVector<StringRef, SmallVector<const Trial *>> byReason;
  for (const Trial &trial : trials)
    if (trial.outcome >= first)
      byReason[trial.reason].push_back(&trial);
  std::string text;
  for (const auto &[reason, same] : byReason)
    text += llvm::formatv(
        "  {0}: {1}{2}\n    {3}\n", getName(same.front()->outcome),
        same.front()->choice.describe(),
        same.size() == 1 ? ""
                         : ", and " + llvm::utostr(same.size() - 1) + " more",
        reason);
  return text;
}

std::string tile::tabulate(const Search &search) {
  constexpr const char *kRow = "{0,4}  {1,12}  {2,12}  {3,-9}  {4}\n";
  std::string text =
      llvm::formatv(kRow, "rank", "measured", "model", "outcome", "candidate");
  std::map<Outcome, size_t> counts;
  for (auto [number, trial] : llvm::enumerate(search.trials)) {
    ++counts[trial.outcome];
    if (number < kRowsOfTable && trial.isUsable())
      text += llvm::formatv(kRow, number + 1, describeTime(trial.seconds),
                            describeTime(trial.estimate),
                            getName(trial.outcome), trial.choice.describe());
  }
  auto parts = llvm::map_range(counts, [](auto each) {
    return (Twine(each.second) + " " + getName(each.first)).str();
  });
  text += "candidates: " + llvm::join(parts, ", ") + "\n" +
          listReasons(search.trials, Outcome::Wrong);
  text += search.device.empty()
              ? "nothing was measured: the ranking is the model's, for " +
                    search.target
              : "measured on " + search.device;
  return text + "\n" +
         (search.check.empty() ? "no result was checked"
                               : "checked against " + search.check) +
         "\n";
}
