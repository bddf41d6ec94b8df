//===- Referee.cpp - What candidates are held to --------------------------===//

#include "Referee.h"

#include "Tile/Execution/Devices.h"
#include "Tile/Pipelines/Choices.h"
#include "Tile/Pipelines/Errors.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::Error;
using llvm::Expected;

/// All but the one that a program may need in order to fit.
static std::vector<Optimization> listOptimizationsOfSpeed() {
  std::vector<Optimization> all;
  all.reserve(std::size(kOptimizations));
  for (const llvm::cl::OptionEnumValue &entry : kOptimizations)
    all.push_back(static_cast<Optimization>(entry.Value));
  llvm::erase(all, Optimization::ReuseShared);
  return all;
}

/// What the reference gets through in a few seconds.
static constexpr double kOperationsOfReference = 0x1p36;

Referee::Referee(const std::deque<Entry> &entries, ArrayRef<Workload> workloads,
                 const TunerOptions &options, Worker &worker)
    : entries(entries), options(options), worker(worker) {
  for (auto [number, workload] : llvm::enumerate(workloads))
    checkers.emplace_back(workload, number, options);
}

bool Referee::isInput(size_t workload, size_t argument) const {
  return llvm::any_of(entries, [&](const Entry &each) {
    if (!each.findings || each.candidate.workload != workload)
      return false;
    const Argument &use = each.findings->interface.signature[argument];
    return use.isRead && !use.isWritten;
  });
}

bool Referee::check(Entry &entry) {
  size_t workload = entry.candidate.workload;
  Checker &checker = checkers[workload];
  // One that cannot run should be blamed for that, not for its baseline.
  Expected<uint64_t> hash = worker.run(entry.build, workload);
  if (hash && checker.passed.contains(*hash))
    return true;
  Expected<std::vector<HostTensor>> results =
      hash ? worker.fetch(workload) : hash.takeError();
  if (Error error = results ? findBaseline(workload) : results.takeError()) {
    entry.blame(std::move(error));
    return false;
  }
  standard = checker.getBaseline().empty() ? "the caller's reference"
                                           : checker.getBaseline();
  std::string mismatch =
      checker.compare(*results, *entry.findings, [&](size_t argument) {
        return isInput(workload, argument);
      });
  if (mismatch.empty())
    checker.passed.insert(*hash);
  else
    entry.settle(Outcome::Wrong, mismatch);
  return mismatch.empty();
}

/// The first candidate that runs gives it. Where the reference would take too
/// long, the GPU runs that with none of the optimisations that reorder work.
Error Referee::findBaseline(size_t workload) {
  Checker &checker = checkers[workload];
  for (const Entry &entry : entries) {
    if (!checker.needsBaseline())
      break;
    if (!entry.findings || entry.candidate.workload != workload ||
        entry.trial.hasBrokenDown() || !triedAsBaseline.insert(&entry).second)
      continue;
    Build plain = entry.build;
    bool isSmall = !isGpu(plain.options.device) ||
                   entry.findings->operations <= kOperationsOfReference;
    if (isSmall)
      plain.options.device = Device::Cpu;
    plain.options.pipeline.disabled = listOptimizationsOfSpeed();
    Expected<uint64_t> hash = worker.run(plain, workload);
    Expected<std::vector<HostTensor>> results =
        hash ? worker.fetch(workload) : hash.takeError();
    if (*options.isInterrupted)
      return results ? llvm::errorCodeToError(
                           make_error_code(std::errc::interrupted))
                     : results.takeError();
    Error error = results
                      ? checker.adopt(std::move(*results), *entry.findings,
                                      (isSmall ? "the reference of "
                                               : "the unoptimised build of ") +
                                          entry.trial.choice.describe())
                      : results.takeError();
    if (error)
      whyNoBaseline = toString(std::move(error));
  }
  if (!checker.needsBaseline())
    return Error::success();
  return makeError("there is nothing to compare with: " +
                   getReason(whyNoBaseline));
}

StringRef Referee::findOutvoted() const {
  for (auto [number, checker] : llvm::enumerate(checkers)) {
    int64_t lead = 0;
    for (const Entry &entry : entries)
      if (entry.candidate.workload == number)
        lead += entry.trial.hasRun() - (entry.trial.outcome == Outcome::Wrong);
    if (!checker.getBaseline().empty() && lead < 0)
      return checker.getBaseline();
  }
  return {};
}
