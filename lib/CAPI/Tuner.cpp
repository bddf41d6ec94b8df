//===- Tuner.cpp - The tuner and the model, for tile_mlir -----------------===//
//
// These serve the Python package of the same build alone, so no header has
// them.
//
//===----------------------------------------------------------------------===//

#include "Tile/Tuning/Tuner.h"

#include "Conventions.h"
#include "PrivateSearch.h"
#include "Tile/Execution/Devices.h"
#include "Tile/Hardware/GemmTiles.h"
#include "Tile/Target/Description.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace mlir::tile;
namespace json = llvm::json;
using llvm::Error;
using llvm::Expected;

static Error read(const PrivateCandidate &given, Candidate &candidate) {
  Expected<json::Value> settings = json::parse(given.settings);
  if (!settings)
    return settings.takeError();
  for (const json::Value &each : *settings->getAsArray())
    candidate.choice.set(*each.getAsArray()->front().getAsString(),
                         each.getAsArray()->back());
  candidate.source = {StringRef(given.source), given.name};
  candidate.failure = given.failure;
  candidate.workload = given.workload;
  ProgramOptions own;
  Error error = parseOptions({given.options, given.optionCount}, own);
  candidate.pipeline = own.pipeline;
  return error;
}

static Error read(const PrivateWorkload &given, Workload &workload) {
  for (const TileTensor &tensor : ArrayRef(given.arguments, given.count)) {
    HostTensor &copy = workload.checked.emplace_back();
    if (Error error = HostTensor::allocate(tensor).moveInto(copy))
      return error;
    if (tensor.data)
      copy.copyFrom(tensor);
    else
      workload.allocated.push_back(workload.checked.size() - 1);
  }
  if (!given.expected)
    return Error::success();
  for (auto [tensor, like] : llvm::zip_equal(
           ArrayRef(given.expected, given.count), workload.checked)) {
    HostTensor &copy = workload.expected.emplace_back();
    if (!tensor.data)
      continue;
    if (Error error = HostTensor::allocate(like.get()).moveInto(copy))
      return error;
    copy.copyFrom(tensor);
  }
  return Error::success();
}

static Error read(const PrivateSearch &given, TunerOptions &options) {
  options.file = given.file;
  options.adopts = true;
  options.limit = given.limit;
  options.timeoutSeconds = given.timeoutSeconds;
  options.checks = given.checks;
  options.tolerance = given.tolerance;
  for (const char *const *word = given.workerCommand; *word; ++word)
    options.workerCommand.emplace_back(*word);
  options.isInterrupted = &given.isInterrupted;
  options.say = [&](StringRef line) { given.say(line.str().c_str()); };
  if (given.judge)
    options.judge = [&](size_t workload, ArrayRef<HostTensor> results) {
      return StringRef(given.judge(workload, view(results).data())).str();
    };
  options.program.gpu = given.gpu;
  return parseOptions({given.options, given.optionCount}, options.program);
}

static Expected<json::Value> search(const PrivateSearch &given) {
  TunerOptions options;
  if (Error error = read(given, options))
    return error;
  Space space;
  for (const TileOption &each : ArrayRef(given.fixed, given.fixedCount))
    space.fixed[each.name] = each.value;
  for (const auto &each : ArrayRef(given.candidates, given.candidateCount))
    if (Error error = read(each, space.candidates.emplace_back()))
      return error;
  std::vector<Workload> workloads;
  for (const auto &each : ArrayRef(given.workloads, given.workloadCount))
    if (Error error = read(each, workloads.emplace_back()))
      return error;
  Expected<Search> found = tune(space, std::move(workloads), options);
  if (!found)
    return found.takeError();

  llvm::StringMap<size_t> numbers;
  for (auto [number, candidate] : llvm::enumerate(space.candidates))
    numbers.try_emplace(candidate.choice.identify(), number);
  json::Array trials;
  for (const Trial &trial : found->trials)
    if (auto known = numbers.find(trial.choice.identify());
        known != numbers.end())
      trials.push_back(json::Object{{"number", known->second},
                                    {"outcome", getName(trial.outcome)},
                                    {"seconds", trial.seconds},
                                    {"estimate", trial.estimate},
                                    {"reason", describeText(trial.reason)}});
  return json::Object{{"table", describeText(tabulate(*found))},
                      {"trials", std::move(trials)}};
}

static Expected<const Chip *> chooseChip(const ProgramOptions &options) {
  StringRef name = options.pipeline.target;
  if (!name.empty() && !findChip(name))
    return makeError(describeUnknownChip(name));
  if (!name.empty())
    return findChip(name);
  const GpuFacts *gpu = findGpu(options.device, options.gpu);
  if (const Chip *own = gpu ? findOwnChip(*gpu) : nullptr)
    return own;
  return &getDefaultChip(options.device == Device::Hip ? Vendor::Amd
                                                       : Vendor::Nvidia);
}

static const char *give(Expected<json::Value> value) {
  return report(value.takeError()) == 0 ? keep(llvm::to_string(*value))
                                        : nullptr;
}

extern "C" {

/// JSON with the "table", and the "trials" from the best on.
const char *tilePrivateTune(const PrivateSearch *given) {
  return give(search(*given));
}

void tilePrivateServeTuner() { serveTuner(); }

/// JSON with the chip's facts.
const char *tilePrivateDescribeChip(const TileOption *given, size_t count) {
  ProgramOptions options;
  if (Error error = parseOptions({given, count}, options))
    return give(std::move(error));
  Expected<const Chip *> found = chooseChip(options);
  if (!found)
    return give(found.takeError());
  const Chip &chip = **found;
  json::Array factorTypes;
  for (const MatrixInstruction &instruction : chip.matrixInstructions)
    llvm::copy(instruction.factorTypes, std::back_inserter(factorTypes));
  return give(json::Object{{"name", chip.name},
                           {"factor_types", std::move(factorTypes)},
                           {"warp_size", chip.warpSize},
                           {"shared_bytes", chip.sharedBytesPerBlock},
                           {"multiprocessors", chip.card.multiprocessors}});
}

/// A JSON list, from the best tile on. The chip must exist.
const char *tilePrivateRankTiles(const char *chip, int64_t m, int64_t n,
                                 int64_t k, const char *factorType,
                                 int64_t factorBits, int64_t resultBits,
                                 bool isKMajor) {
  json::Array tiles;
  for (const GemmTile &tile :
       rankGemmTiles(*findChip(chip), {m, n, k, 1, factorType, factorBits,
                                       resultBits, isKMajor}))
    tiles.push_back(json::Object{{"block", {tile.m, tile.n}},
                                 {"warp", {tile.warpM, tile.warpN}},
                                 {"step", tile.k},
                                 {"stages", tile.stages},
                                 {"threads", tile.threads},
                                 {"panel", tile.panel},
                                 {"seconds", tile.seconds}});
  return give(std::move(tiles));
}

} // extern "C"
