//===- Record.cpp - A search and its file ---------------------------------===//

#include "Record.h"

#include "Checker.h"
#include "Report.h"
#include "Tile/Execution/Cache.h"
#include "Tile/Hardware/Chip.h"
#include "Tile/Runtime/Tensor.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/ScopedPrinter.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace mlir::tile;
namespace fs = llvm::sys::fs;

/// It rises whenever Python starts to print other IR for the same kernel.
static constexpr int64_t kPrinterVersion = 1;

/// A tensor is known by the names of its sizes, if all have one.
static void describeArguments(const Signature &signature,
                              ArrayRef<HostTensor> tensors, Search &search) {
  for (auto [argument, tensor] : llvm::zip(signature, tensors)) {
    if (argument.isScalar())
      search.problem[argument.name] =
          llvm::to_string(llvm::format(tensor.holdsFloats() ? "%g" : "%.0f",
                                       tensor.decode(tensor.getBits(0))));
    else if (llvm::is_contained(argument.dims, ""))
      search.problem[argument.name] = describeShape(getSizes(tensor.get())) +
                                      "x" + getTypeName(tensor.get().type);
    for (auto [name, size] : llvm::zip(argument.dims, tensor.getShape()))
      if (!name.empty())
        search.problem[name] = std::to_string(size);
  }
}

static Cache::Strings listFacts(const Space &space) {
  Cache::Strings facts;
  for (const Candidate &each : space.candidates) {
    // One hash stands for a source, which thousands of candidates may share.
    llvm::append_values(
        facts, each.choice.identify(), std::to_string(each.workload),
        std::to_string(llvm::xxh3_64bits(each.source.getBuffer())),
        Choice{{}, each.pipeline.disabled}.identify());
  }
  for (const ParameterGroup &group : space.laterGroups)
    for (const Parameter &parameter : group)
      for (int64_t value : parameter.values)
        facts.push_back(parameter.name + "=" + std::to_string(value));
  return facts;
}

static void addFacts(const Workload &workload, Cache::Strings &facts) {
  for (const HostTensor &tensor : workload.checked) {
    const TileTensor &layout = tensor.get();
    llvm::append_values(
        facts, getTypeName(layout.type), describeShape(getSizes(layout)),
        describeShape({layout.strides, tensor.getShape().size()}),
        layout.rank == 0 ? std::to_string(tensor.getBits(0)) : "");
  }
}

Record::Record(const Space &space, ArrayRef<Workload> workloads,
               const TunerOptions &options, const Interface &interface,
               std::string device)
    : path(options.file), space(space), options(options) {
  search.function = interface.function;
  search.target = interface.chip->name;
  search.device = std::move(device);
  search.problem = space.fixed;
  search.printer = options.adopts ? kPrinterVersion : 0;
  if (space.sharesSource)
    search.source = interface.digest.source;
  describeArguments(interface.signature, workloads.front().checked, search);

  Cache::Strings facts = listFacts(space);
  for (const Workload &workload : workloads) {
    addFacts(workload, facts);
    llvm::append_values(facts, workload.expected.empty() ? "" : "expected",
                        readsOnlyZeros(interface.signature, workload) ? "zeros"
                                                                      : "");
  }
  const Tolerance &tolerance = options.tolerance;
  llvm::append_values(
      facts, search.function, search.target, search.device,
      search.describeProblem(), options.judge ? "judged" : "",
      llvm::to_string(llvm::format(
          "%d %a %a %a %zu %a %d", options.checks, tolerance.absolute,
          tolerance.relative, tolerance.outliers, options.limit,
          options.timeoutSeconds, static_cast<int>(options.program.device))));
  search.key = Cache({}, std::move(facts)).getDigest();
  if (path.empty() && !options.program.cache.folder.empty())
    path = options.program.cache.folder + "/tuning/" + search.key + ".json";
}

bool Record::mayAdopt(const Search &other) const {
  const Candidate *winner = space.find(other.trials.front().choice);
  if (!options.adopts || !search.device.empty() || other.device.empty() ||
      !winner || !other.isFinished || (options.checks && other.check.empty()) ||
      std::tie(other.function, other.target, other.problem) !=
          std::tie(search.function, search.target, search.problem))
    return false;
  Build build = makeBuild(*winner, options.program);
  std::optional<Interface> now = expectedToOptional(readInterface(build));
  return now && (other.printer != search.printer ||
                 now->digest.program == other.program);
}

llvm::Error Record::open() {
  if (path.empty())
    return llvm::Error::success();
  StringRef folder = llvm::sys::path::parent_path(path);
  bool isCache = options.file.empty();
  if (isCache)
    std::ignore = fs::create_directories(folder);
  if (std::error_code code =
          fs::access(folder.empty() ? "." : folder, fs::AccessMode::Write);
      code && !fs::exists(path)) {
    if (!isCache)
      return makeError(path + " cannot be written: " + code.message());
    path.clear();
  }
  if (!fs::exists(path))
    return llvm::Error::success();
  llvm::Expected<std::vector<Search>> searches = readTuningFile(path);
  if (!searches && isCache) {
    // A damaged entry is a miss.
    consumeError(searches.takeError());
    return llvm::errorCodeToError(fs::remove(path));
  }
  if (!searches)
    return searches.takeError();
  for (const Search &other : *searches) {
    if (options.forgets)
      continue;
    bool isSame = other.key == search.key && other.isFinished;
    bool isFastest =
        !answer || answer->device.empty() ||
        other.trials.front().seconds <= answer->trials.front().seconds;
    if ((isSame && !answer) || (isFastest && mayAdopt(other)))
      answer = other;
    if (other.key != search.key)
      continue;
    search.check = other.check;
    // A wrong result or a failure is quick to find again, and may have been the
    // machine's fault.
    for (const Trial &trial : other.trials)
      if (trial.hasRun() || trial.outcome == Outcome::Hung)
        earlier[trial.choice.identify()] = trial;
  }
  return llvm::Error::success();
}

void Record::forget() {
  answer.reset();
  earlier.clear();
  search.check.clear();
}

llvm::Error Record::withdraw() {
  search.trials.clear();
  return path.empty() ? llvm::Error::success() : updateTuningFile(path, search);
}

const Trial *Record::recall(const Choice &choice) const {
  auto found = earlier.find(choice.identify());
  return found == earlier.end() ? nullptr : &found->second;
}

llvm::Error Record::save(std::vector<Trial> trials) {
  // Later rounds of an unfinished search must outlast another interruption.
  llvm::StringMap<Trial> left = earlier;
  if (!left.empty())
    for (const Trial &trial : trials)
      left.erase(trial.choice.identify());
  if (!search.isFinished)
    for (const auto &each : left)
      trials.push_back(each.second);
  rank(trials);
  search.trials = std::move(trials);
  if (path.empty() || search.trials.empty() ||
      !search.trials.front().isUsable())
    return llvm::Error::success();
  llvm::Error error = updateTuningFile(path, search);
  if (!error || !options.file.empty())
    return error;
  // A search is worth its result even if the cache cannot keep it.
  options.say("warning: " + getReason(toString(std::move(error))).str());
  path.clear();
  return llvm::Error::success();
}
