//===- Tuner.cpp - Finding the fastest of some candidates -----------------===//

#include "Record.h"
#include "Referee.h"
#include "Report.h"
#include "Tile/Execution/Devices.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/ThreadPool.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::Error;
using llvm::Expected;

/// What the simulator gets through in a few seconds.
static constexpr double kOperationsOfSimulator = 0x1p32;
/// With no GPU, only so many of the model's best are built and simulated.
static constexpr size_t kEnoughWithoutGpu = 3;
/// How many of the best are tried without each optimisation.
static constexpr size_t kSwitchedCandidates = 3;

/// No key can tell whether the caller's reference is still the same.
static bool hasReference(ArrayRef<Workload> workloads) {
  return !workloads.front().expected.empty();
}

namespace {
using Entries = std::vector<Entry *>;

class Tuner {
public:
  /// `program` has the device that was chosen, and a cache.
  Tuner(const Space &space, ArrayRef<Workload> workloads,
        const TunerOptions &options, ProgramOptions program, Record &record)
      : space(space), workloads(workloads), options(options),
        program(std::move(program)), record(record), worker(workloads, options),
        referee(entries, workloads, options, worker) {}

  /// Whether an earlier search's winner is right by today's reference.
  bool vouchFor(const Search &earlier) {
    const Candidate *winner = space.find(earlier.trials.front().choice);
    if (!winner)
      return false;
    Entry &entry = *admit(*winner).front();
    examine(entry);
    return entry.findings && (!isChecked(entry) || referee.check(entry));
  }

  Error search() {
    if (Error error = runRound(space.candidates))
      return error;
    for (const ParameterGroup &group : space.laterGroups)
      for (Entry *best : findBest(1))
        if (Error error = runRound(vary(best->candidate, group)))
          return error;
    if (space.triesSwitches && isGpu(program.device)) {
      std::vector<Candidate> candidates;
      for (Entry *best : findBest(kSwitchedCandidates))
        llvm::append_range(candidates, switchOff(best->candidate));
      if (Error error = runRound(candidates))
        return error;
    }
    if (!isInterrupted()) {
      race.confirm();
      if (Error error = checkBaseline())
        return error;
    }
    record.search.isFinished = !isInterrupted();
    return save();
  }

private:
  bool isInterrupted() const { return *options.isInterrupted; }
  /// Whether the simulator only stands in for a GPU that was wanted.
  bool lacksGpu() const {
    return options.program.device == Device::Auto && !isGpu(program.device);
  }
  bool isChecked(const Entry &entry) const {
    return options.checks && (!lacksGpu() || entry.findings->operations <=
                                                 kOperationsOfSimulator);
  }
  SmallVector<TileTensor, 0> getArguments(const Entry &entry) const {
    return view(workloads[entry.candidate.workload].checked);
  }

  Entries findBest(size_t count) {
    Entries best;
    for (Entry &entry : entries)
      if (entry.isSettled && entry.trial.isUsable())
        best.push_back(&entry);
    rank(best, &Entry::trial);
    best.resize(std::min(best.size(), count));
    return best;
  }

  Error save() {
    std::vector<Trial> trials;
    for (const Entry &entry : entries)
      if (entry.isSettled)
        trials.push_back(entry.trial);
    for (Entry *best : findBest(1))
      record.search.program = best->findings->interface.digest.program;
    if (!referee.getStandard().empty())
      record.search.check = referee.getStandard();
    return record.save(std::move(trials));
  }

  Error runRound(ArrayRef<Candidate> candidates) {
    Entries round = admit(candidates);
    for (Entry *entry : round)
      pool.async([this, entry] { examine(*entry); });
    pool.wait();
    if (isInterrupted())
      return Error::success();
    size_t count = round.size();
    narrow(round);
    options.say(
        llvm::formatv("{0} of {1} candidates fit", round.size(), count).str());
    return attemptAll(round);
  }

  /// The candidates that no round has tried.
  Entries admit(ArrayRef<Candidate> candidates) {
    Entries round;
    for (const Candidate &candidate : candidates) {
      if (!admitted.insert(candidate.choice.identify()).second)
        continue;
      Entry &entry = entries.emplace_back();
      entry.candidate = candidate;
      entry.trial.choice = candidate.choice;
      entry.build = makeBuild(candidate, program);
      round.push_back(&entry);
    }
    return round;
  }

  void examine(Entry &entry) const {
    if (isInterrupted())
      return;
    if (!entry.candidate.failure.empty())
      entry.blame(llvm::createStringError(entry.candidate.failure));
    else if (Error error = screen(entry.build, getArguments(entry))
                               .moveInto(entry.findings))
      entry.blame(std::move(error), Outcome::Unfit);
    else
      entry.trial.estimate = entry.findings->seconds;
  }

  /// Keeps the candidates that are worth running, in the order of the model.
  void narrow(Entries &round) {
    auto dropSettled = [&] {
      llvm::erase_if(round, std::mem_fn(&Entry::isSettled));
    };
    dropSettled();
    // A candidate that spills still runs, so it stays if there is nothing
    // better.
    bool hasFit = llvm::any_of(entries, [](const Entry &each) {
      return each.findings && each.findings->excess.empty();
    });
    for (Entry *entry : round) {
      auto [twin, isNew] =
          byFingerprint.try_emplace(entry->findings->fingerprint, entry);
      if (hasFit && !entry->findings->excess.empty())
        entry->settle(Outcome::Unfit, entry->findings->excess);
      else if (!isNew)
        entry->settle(Outcome::Same, "it compiles as " +
                                         twin->second->trial.choice.describe());
    }
    dropSettled();
    rank(round, &Entry::trial);
  }

  /// Whether an unfinished search has left nothing to do for it.
  bool isKnown(const Entry &entry) const {
    return record.recall(entry.trial.choice) && !hasReference(workloads);
  }

  void resume(Entry &entry, const Trial &known) {
    entry.trial = known;
    entry.isSettled = true;
    if (known.outcome == Outcome::Confirmed)
      entry.trial.outcome = Outcome::Timed;
    if (known.isMeasured())
      race.add(entry);
  }

  Error attemptAll(const Entries &round) {
    // Each gives its error's text. Those that are not needed any more give up.
    std::vector<std::shared_future<std::string>> builds;
    std::atomic<bool> isOver = false;
    llvm::scope_exit finish([&] {
      isOver = true;
      pool.wait();
    });
    for (Entry *entry : round)
      builds.push_back(pool.async([&, entry] {
        return isOver || isKnown(*entry)
                   ? ""
                   : toString(precompile(entry->build, getArguments(*entry)));
      }));

    size_t usable = 0;
    for (auto [number, entry, build] : llvm::enumerate(round, builds)) {
      if (isInterrupted())
        break;
      bool isPastLimit = options.limit != 0 && usable == options.limit;
      if (isPastLimit || (lacksGpu() && usable >= kEnoughWithoutGpu)) {
        isOver = true;
        entry->settle(isPastLimit ? Outcome::Skipped : Outcome::Estimated);
        usable += !isPastLimit;
        continue;
      }
      if (build.get().empty())
        attempt(*entry);
      else if (!isInterrupted())
        entry->blame(llvm::createStringError(build.get()));
      if (!entry->isSettled)
        continue;
      usable += entry->trial.isUsable();
      options.say(llvm::formatv("[{0}/{1}] {2}", number + 1, round.size(),
                                describe(entry->trial))
                      .str());
      if (Error error = save())
        return error;
    }
    return Error::success();
  }

  void attempt(Entry &entry) {
    const Trial *known = record.recall(entry.trial.choice);
    bool needsCheck = isChecked(entry) && (!known || known->hasRun());
    if (needsCheck && !isKnown(entry) && !referee.check(entry))
      return;
    if (known)
      resume(entry, *known);
    else if (isGpu(program.device))
      race.enter(entry);
    else
      entry.settle(needsCheck ? Outcome::Checked : Outcome::Estimated);
  }

  /// The file must not keep a winner whose baseline is in doubt.
  Error checkBaseline() {
    std::string doubt = space.trustsFirst ? "" : referee.findDoubt();
    if (doubt.empty())
      return Error::success();
    std::string reasons = listReasons(record.search.trials, Outcome::Wrong);
    return joinErrors(makeError(doubt +
                                ", so a reference must say which are right\n" +
                                StringRef(reasons).rtrim()),
                      record.withdraw());
  }

  const Space &space;
  ArrayRef<Workload> workloads;
  const TunerOptions &options;
  ProgramOptions program;
  Record &record;
  std::deque<Entry> entries;
  Worker worker;
  Referee referee;
  Race race{worker};
  llvm::StringSet<> admitted;
  std::map<uint64_t, const Entry *> byFingerprint;
  llvm::DefaultThreadPool pool;
};
} // namespace

static Error refuseAll(ArrayRef<Trial> trials) {
  return makeError("no candidate is usable\n" +
                   StringRef(listReasons(trials, Outcome::Unfit)).rtrim());
}

/// That of the first candidate that has one.
static Expected<Interface> findInterface(const Space &space,
                                         const TunerOptions &options) {
  if (space.candidates.empty())
    return makeError("there is nothing to tune: there are no candidates");
  if (space.candidates.size() > kMaxCandidates)
    return makeError("there are more than " + Twine(kMaxCandidates) +
                     " candidates");
  std::vector<Trial> trials;
  for (const Candidate &candidate : space.candidates) {
    Build build = makeBuild(candidate, options.program);
    Expected<Interface> interface =
        candidate.failure.empty() ? readInterface(build)
                                  : llvm::createStringError(candidate.failure);
    if (interface)
      return interface;
    Entry entry;
    entry.trial.choice = candidate.choice;
    entry.blame(interface.takeError());
    trials.push_back(entry.trial);
  }
  return refuseAll(trials);
}

/// What a candidate does not write must not look like a result. An output that
/// a call allocates and that a kernel reads starts at zero, as it will in use.
static void prepareOutputs(const Signature &signature, Workload &workload) {
  // Indices are often padded with -1, which is the usual poison.
  constexpr char kRareByte = '\xA5';
  for (auto [number, argument, tensor] :
       llvm::zip(llvm::seq(signature.size()), signature, workload.checked))
    if (argument.isRead && llvm::is_contained(workload.allocated, number))
      llvm::fill(tensor.getBytes(), 0);
    else if (argument.isWritten && !argument.isRead &&
             workload.expected.empty())
      llvm::fill(tensor.getBytes(), tensor.holdsFloats() ? '\xFF' : kRareByte);
}

Expected<Search> tile::tune(const Space &space, std::vector<Workload> workloads,
                            const TunerOptions &options) {
  Expected<Interface> interface = findInterface(space, options);
  if (!interface)
    return interface.takeError();
  ProgramOptions program = options.program;
  Expected<ChosenDevice> chosen =
      chooseDevice(program.device, program.gpu, *interface->chip);
  if (!chosen)
    return chosen.takeError();
  program.device = chosen->device;
  for (Workload &workload : workloads) {
    prepareOutputs(interface->signature, workload);
    if (Error error = checkWorth(workload.expected))
      return error;
  }
  if (options.checks && readsOnlyZeros(interface->signature, workloads.front()))
    options.say("warning: all inputs are zero, so the check proves little");

  Record record(space, workloads, options, *interface,
                isGpu(program.device) ? chosen->note : "");
  if (Error error = record.open())
    return error;
  // Code reaches the worker through a cache.
  SmallString<64> temporary;
  if (program.cache.folder.empty() &&
      !llvm::sys::fs::createUniqueDirectory("tile-tuning", temporary))
    program.cache.folder = temporary.str();
  llvm::scope_exit clean([&] {
    if (!temporary.empty())
      std::ignore = llvm::sys::fs::remove_directories(temporary);
  });
  if (const Search *answer = record.findAnswer()) {
    if (!hasReference(workloads) ||
        Tuner(space, workloads, options, program, record).vouchFor(*answer)) {
      options.say("the search for " + answer->function + " is taken from " +
                  record.path);
      return *answer;
    }
    record.forget();
  }
  options.say("tuning " + interface->function +
              (isGpu(program.device) ? " on " + chosen->note
               : chosen->note.empty()
                   ? " by the model"
                   : " by the model, with no GPU to run on: " + chosen->note));
  if (Error error = Tuner(space, workloads, options, program, record).search())
    return error;
  const std::vector<Trial> &trials = record.search.trials;
  if (record.search.isFinished && !trials.front().isUsable())
    return refuseAll(trials);
  return std::move(record.search);
}
