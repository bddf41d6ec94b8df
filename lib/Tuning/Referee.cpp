//===- Referee.cpp - What candidates are held to --------------------------===//

#include "Referee.h"

#include "Tile/Execution/Devices.h"
#include "Tile/Pipelines/Choices.h"
#include "Tile/Pipelines/Errors.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::Error;
using llvm::Expected;

/// Every optimisation but the one that a program may need in order to fit.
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
  // A candidate that cannot run should be blamed for that, not for its
  // baseline.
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
  if (mismatch.empty()) {
    checker.passed.insert(*hash);
    return true;
  }
  if (checker.differInExtent(*results)) {
    if (checker.mayBeIncomplete(entry.findings->interface.signature)) {
      disputed = checker.getBaseline();
    } else {
      incomplete.insert(&entry);
      mismatch = "it leaves outputs unwritten: " + mismatch;
    }
  }
  entry.settle(Outcome::Wrong, mismatch);
  return false;
}

Expected<std::vector<HostTensor>> Referee::run(const Build &build,
                                               size_t workload) {
  Expected<uint64_t> hash = worker.run(build, workload);
  return hash ? worker.fetch(workload) : hash.takeError();
}

/// Where the reference would take too long, the GPU runs the candidate with
/// none of the optimisations that reorder work.
void Referee::adopt(const Entry &entry) {
  size_t workload = entry.candidate.workload;
  Build plain = entry.build;
  bool isSmall = !isGpu(plain.options.device) ||
                 entry.findings->operations <= kOperationsOfReference;
  if (isSmall)
    plain.options.device = Device::Cpu;
  plain.options.pipeline.disabled = listOptimizationsOfSpeed();
  std::string name =
      (isSmall ? "the reference of " : "the unoptimised build of ") +
      entry.trial.choice.describe();
  Expected<std::vector<HostTensor>> results = run(plain, workload);
  if (Error error = results ? checkers[workload].adopt(std::move(*results),
                                                       *entry.findings, name)
                            : results.takeError())
    whyNoBaseline = toString(std::move(error));
}

/// The first candidate that runs gives the baseline. But a tile that does not
/// divide the problem leaves outputs unwritten, so one that writes them all
/// takes its place.
Error Referee::findBaseline(size_t workload) {
  Checker &checker = checkers[workload];
  bool isDoubtful = false;
  for (const Entry &entry : entries) {
    if ((!checker.needsBaseline() && !isDoubtful) || *options.isInterrupted)
      break;
    if (!entry.findings || entry.candidate.workload != workload ||
        entry.trial.hasBrokenDown() || !triedAsBaseline.insert(&entry).second)
      continue;
    const Signature &signature = entry.findings->interface.signature;
    if (isDoubtful)
      if (auto results = expectedToOptional(run(entry.build, workload));
          !results || !checker.completeBaseline(*results, signature))
        continue;
    adopt(entry);
    isDoubtful = checker.mayBeIncomplete(signature);
  }
  if (*options.isInterrupted)
    return llvm::errorCodeToError(make_error_code(std::errc::interrupted));
  if (!checker.needsBaseline())
    return Error::success();
  return makeError("there is nothing to compare with: " +
                   getReason(whyNoBaseline));
}

std::string Referee::findDoubt() const {
  if (!disputed.empty())
    return "candidates write other parts of the outputs than " + disputed +
           ", and none writes them whole";
  for (auto [number, checker] : llvm::enumerate(checkers)) {
    int64_t lead = 0;
    for (const Entry &entry : entries)
      if (entry.candidate.workload == number && !incomplete.contains(&entry))
        lead += entry.trial.hasRun() - (entry.trial.outcome == Outcome::Wrong);
    if (!checker.getBaseline().empty() && lead < 0)
      return "most candidates disagree with " + checker.getBaseline().str();
  }
  return {};
}
