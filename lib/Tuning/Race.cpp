//===- Race.cpp - Timing candidates against each other --------------------===//

#include "Race.h"

#include "Tile/Execution/Stopwatch.h"
#include "Tile/Pipelines/Errors.h"

using namespace mlir;
using namespace mlir::tile;

/// One round may be off by some percent, but not by this factor.
static constexpr double kHopeless = 1.2;
static constexpr size_t kRounds = 5;
static constexpr double kWithinReach = 1.1;
static constexpr size_t kFinalists = 5;
static constexpr size_t kFinalRounds = 21;

void Entry::settle(Outcome outcome, StringRef reason) {
  trial.outcome = outcome;
  trial.reason = reason;
  if (!trial.isMeasured())
    trial.seconds = 0;
  isSettled = true;
}

void Entry::blame(llvm::Error error, Outcome outcome) {
  handleAllErrors(std::move(error), [&](const llvm::ErrorInfoBase &info) {
    std::error_code code = info.convertToErrorCode();
    if (code == std::errc::interrupted)
      return;
    // The lines of source that follow a diagnostic would drown a table.
    std::string text = info.message();
    StringRef line = getReason(text).split('\n').first;
    settle(code == std::errc::timed_out ? Outcome::Hung : outcome, line);
  });
}

void Race::sort() {
  llvm::erase_if(field, [](Entry *each) { return !each->trial.isMeasured(); });
  llvm::sort(field, [](Entry *lhs, Entry *rhs) {
    return std::tie(lhs->trial.seconds, lhs->trial.estimate) <
           std::tie(rhs->trial.seconds, rhs->trial.estimate);
  });
}

std::optional<double> Race::time(Entry &entry) {
  llvm::Expected<double> seconds =
      worker.time(entry.build, entry.candidate.workload);
  // An empty grid takes no time, and must not make a ratio NaN.
  if (seconds)
    return std::max(*seconds, 1e-9);
  entry.blame(seconds.takeError());
  return std::nullopt;
}

std::optional<Race::Times> Race::duel(Entry &entry, Entry &leader,
                                      size_t rounds) {
  std::vector<double> ratios;
  std::vector<double> times;
  for (size_t round = 0; round < rounds; ++round) {
    // Each goes first in turn, since the second finds the chip warmer.
    bool isSwapped = round % 2 == 1;
    std::optional<double> own = time(isSwapped ? leader : entry);
    std::optional<double> other =
        own && &entry != &leader ? time(isSwapped ? entry : leader) : own;
    if (!own || !other)
      return std::nullopt;
    if (isSwapped)
      std::swap(own, other);
    ratios.push_back(*own / *other);
    times.push_back(*other);
  }
  return Times{getMedian(ratios), getMedian(times)};
}

void Race::enter(Entry &entry) {
  sort();
  Entry &leader = field.empty() ? entry : *field.front();
  std::optional<Times> times = duel(entry, leader, 1);
  bool isSlow = times && times->ratio > kHopeless;
  if (times && !isSlow)
    times = duel(entry, leader, kRounds);
  if (!times) {
    if (!entry.isSettled && !field.empty() && !leader.trial.isMeasured())
      enter(entry);
    return;
  }
  entry.trial.seconds =
      times->ratio * (field.empty() ? times->leader : leader.trial.seconds);
  entry.settle(isSlow ? Outcome::Slow : Outcome::Timed);
  add(entry);
}

void Race::confirm() {
  sort();
  if (field.empty())
    return;
  Entry &leader = *field.front();
  SmallVector<std::pair<Entry *, double>> finalists;
  double latest = 0;
  for (Entry *entry : ArrayRef(field).take_front(kFinalists)) {
    if (entry->trial.seconds > kWithinReach * leader.trial.seconds)
      break;
    std::optional<Times> times = duel(*entry, leader, kFinalRounds);
    if (!times) {
      if (!entry->trial.isMeasured() || !leader.trial.isMeasured())
        confirm();
      return;
    }
    finalists.emplace_back(entry, times->ratio);
    latest = times->leader;
  }
  double drift = latest / leader.trial.seconds;
  for (Entry *entry : field)
    entry->trial.seconds *= drift;
  for (auto [entry, ratio] : finalists) {
    entry->trial.seconds = ratio * latest;
    entry->settle(Outcome::Confirmed);
  }
}
