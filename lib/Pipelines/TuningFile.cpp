//===- TuningFile.cpp - What searches have found, on disk -----------------===//

#include "Tile/Pipelines/TuningFile.h"

#include "Tile/Pipelines/Choices.h"
#include "Tile/Pipelines/Errors.h"
#include "Tile/Pipelines/Files.h"
#include "Tile/Pipelines/Source.h"
#include "Tile/Target/Description.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/ScopedPrinter.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

using namespace mlir;
using namespace mlir::tile;
namespace fs = llvm::sys::fs;
namespace json = llvm::json;
using llvm::Error;
using llvm::Expected;

static constexpr StringLiteral kFormat = "tile-tuning";
static constexpr int64_t kVersion = 1;
static constexpr uint64_t kMaxBytes = uint64_t{256} << 20;
static constexpr std::array<StringLiteral, 11> kOutcomes = {
    "confirmed", "timed", "slow",  "checked", "estimated", "skipped",
    "same",      "unfit", "wrong", "failed",  "hung"};

static StringRef getName(Optimization optimization) {
  return kOptimizations[llvm::to_underlying(optimization)].Name;
}

StringRef tile::getName(Outcome outcome) {
  return kOutcomes[llvm::to_underlying(outcome)];
}

const json::Value *Choice::find(StringRef name) const {
  auto found =
      llvm::find_if(settings, [&](auto &each) { return each.first == name; });
  return found == settings.end() ? nullptr : &found->second;
}

void Choice::set(StringRef name, json::Value value) {
  for (auto &[own, old] : settings)
    if (own == name) {
      old = std::move(value);
      return;
    }
  settings.emplace_back(name, std::move(value));
}

std::string Choice::describe() const {
  std::string text = llvm::join(
      llvm::map_range(settings,
                      [](const auto &each) {
                        return each.first + "=" + llvm::to_string(each.second);
                      }),
      ",");
  for (auto [number, each] : llvm::enumerate(disabled))
    text += ((number == 0 ? " without " : ",") + ::getName(each)).str();
  return text;
}

std::string Choice::identify() const {
  Choice sorted = *this;
  llvm::sort(sorted.settings, llvm::less_first());
  llvm::sort(sorted.disabled);
  return sorted.describe();
}

std::string Search::describeProblem() const {
  return llvm::join(llvm::map_range(problem,
                                    [](const auto &each) {
                                      return each.first + "=" + each.second;
                                    }),
                    ",");
}

bool Search::supersedes(const Search &rival) const {
  if (!isRivalOf(rival))
    return false;
  // Older files have no `source` hash, only `program`.
  bool isForAnother =
      !source.empty() &&
      (rival.source.empty() ? !rival.program.empty() && rival.program != program
                            : rival.source != source);
  if (rival.key == key || isForAnother)
    return true;
  llvm::StringSet<> weighed;
  for (const Trial &trial : trials)
    if (trial.outcome != Outcome::Skipped)
      weighed.insert(trial.choice.identify());
  auto isCovered = [&](const Trial &trial) {
    // A search disables optimisations only for its own best candidates, so it
    // need not repeat the rival's trials of that kind, except the winner.
    bool isOptional =
        !trial.choice.disabled.empty() && &trial != &rival.trials.front();
    return !trial.isUsable() || isOptional ||
           weighed.contains(trial.choice.identify());
  };
  bool isAsChecked = !check.empty() || rival.check.empty();
  return isFinished && isAsChecked && llvm::all_of(rival.trials, isCovered);
}

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

// llvm::json finds these by their argument's namespace.
namespace mlir::tile {
static bool fromJSON(const json::Value &value, Optimization &optimization,
                     json::Path path) {
  if (!errorToBool(parseChoice("", value.getAsString().value_or(""),
                               kOptimizations, optimization)))
    return true;
  path.report("expected the name of an optimisation");
  return false;
}

static bool fromJSON(const json::Value &value, Outcome &outcome,
                     json::Path path) {
  const auto *found = llvm::find(kOutcomes, value.getAsString().value_or(""));
  if (found == kOutcomes.end()) {
    path.report("expected the name of an outcome");
    return false;
  }
  outcome = static_cast<Outcome>(found - kOutcomes.begin());
  return true;
}

static bool fromJSON(const json::Value &value, Trial &trial, json::Path path) {
  json::ObjectMapper fields(value, path);
  if (!fields)
    return false;
  const json::Object *settings = value.getAsObject()->getObject("set");
  if (!settings) {
    path.field("set").report("expected object");
    return false;
  }
  for (const auto *setting : json::sortedElements(*settings))
    trial.choice.set(setting->first, setting->second);
  return fields.mapOptional("disable", trial.choice.disabled) &&
         fields.map("outcome", trial.outcome) &&
         fields.mapOptional("seconds", trial.seconds) &&
         fields.mapOptional("estimate", trial.estimate) &&
         fields.mapOptional("reason", trial.reason);
}

static bool fromJSON(const json::Value &value, Search &search,
                     json::Path path) {
  json::ObjectMapper fields(value, path);
  if (!fields || !fields.map("function", search.function) ||
      !fields.map("target", search.target) ||
      !fields.mapOptional("device", search.device) ||
      !fields.mapOptional("problem", search.problem) ||
      !fields.mapOptional("check", search.check) ||
      !fields.mapOptional("key", search.key) ||
      !fields.mapOptional("program", search.program) ||
      !fields.mapOptional("source", search.source) ||
      !fields.mapOptional("printer", search.printer) ||
      !fields.mapOptional("finished", search.isFinished) ||
      !fields.map("trials", search.trials))
    return false;
  if (!search.trials.empty() && search.trials.front().isUsable())
    return true;
  path.field("trials").report("expected a usable trial first");
  return false;
}
} // namespace mlir::tile

static Error refuse(StringRef path, const Twine &reason) {
  return makeError(path + " " + reason);
}

static Expected<json::Value> readJson(StringRef path) {
  fs::file_status status;
  if (!fs::status(path, status) && status.getSize() > kMaxBytes)
    return refuse(path, "is no tuning file: it has more than " +
                            Twine(kMaxBytes >> 20) + " MiB");
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return refuse(path, "cannot be read: " + file.getError().message());
  auto clean = cleanSource(**file);
  if (!clean)
    return makeError(toString(clean.takeError()));
  Expected<json::Value> value = json::parse((*clean)->getBuffer());
  if (!value)
    return refuse(path, "is not JSON: " + toString(value.takeError()));
  return value;
}

Expected<std::vector<Search>> tile::readTuningFile(StringRef path) {
  Expected<json::Value> value = readJson(path);
  if (!value)
    return value.takeError();
  const json::Object *top = value->getAsObject();
  if (!top || top->getString("format") != kFormat)
    return refuse(path, "is no tuning file: its \"format\" is not \"" +
                            kFormat + "\"");
  if (top->getInteger("version") != kVersion)
    return refuse(path, "is not of version " + Twine(kVersion) +
                            ", the only one that this Tile reads");
  std::vector<Search> searches;
  json::Path::Root root("file");
  if (!json::ObjectMapper(*value, root).map("searches", searches))
    return refuse(path, "is damaged: " + toString(root.getError()));
  return searches;
}

//===----------------------------------------------------------------------===//
// Writing
//===----------------------------------------------------------------------===//

/// Writes a trial on one line.
static void write(raw_ostream &stream, const Trial &trial) {
  json::OStream out(stream);
  auto writeTime = [&](StringRef name, double seconds) {
    if (seconds <= 0)
      return;
    out.attributeBegin(name);
    out.rawValue(llvm::formatv("{0:e4}", seconds).str());
    out.attributeEnd();
  };
  out.object([&] {
    out.attributeObject("set", [&] {
      for (const auto &[name, value] : trial.choice.settings)
        out.attribute(name, value);
    });
    if (!trial.choice.disabled.empty())
      out.attributeArray("disable", [&] {
        for (Optimization each : trial.choice.disabled)
          out.value(::getName(each));
      });
    out.attribute("outcome", tile::getName(trial.outcome));
    writeTime("seconds", trial.seconds);
    writeTime("estimate", trial.estimate);
    if (!trial.reason.empty())
      out.attribute("reason", describeText(trial.reason));
  });
}

static void write(json::OStream &out, const Search &search) {
  out.attribute("function", describeText(search.function));
  out.attribute("target", search.target);
  out.attribute("device", describeText(search.device));
  out.attributeObject("problem", [&] {
    for (const auto &[name, value] : search.problem)
      out.attribute(*describeText(name).getAsString(), describeText(value));
  });
  out.attribute("check", describeText(search.check));
  out.attribute("key", search.key);
  if (!search.program.empty())
    out.attribute("program", search.program);
  if (!search.source.empty())
    out.attribute("source", search.source);
  if (search.printer != 0)
    out.attribute("printer", search.printer);
  out.attribute("finished", search.isFinished);
  out.attributeArray("trials", [&] {
    for (const Trial &trial : search.trials)
      out.rawValue([&](raw_ostream &stream) { write(stream, trial); });
  });
}

static Error write(raw_ostream &stream, ArrayRef<Search> searches) {
  json::OStream out(stream, /*IndentSize=*/2);
  out.object([&] {
    out.attribute("format", kFormat);
    out.attribute("version", kVersion);
    out.attributeArray("searches", [&] {
      for (const Search &search : searches)
        out.object([&] { write(out, search); });
    });
  });
  stream << "\n";
  return Error::success();
}

Error tile::updateTuningFile(StringRef path, const Search &search) {
  // The file is replaced whole, so a link is followed, and its folder is
  // locked.
  SmallString<128> real;
  if (fs::real_path(path, real))
    std::ignore = fs::make_absolute(real = path);
  int folder =
      open(llvm::sys::path::parent_path(real).str().c_str(), O_CLOEXEC);
  if (folder < 0)
    return refuse(path,
                  "cannot be written: " + llvm::errnoAsErrorCode().message());
  llvm::scope_exit unlock([&] { close(folder); });
  flock(folder, LOCK_EX);

  std::vector<Search> searches;
  if (fs::exists(real))
    if (Error error = readTuningFile(path).moveInto(searches))
      return error;
  llvm::erase_if(searches,
                 [&](const Search &each) { return search.supersedes(each); });
  if (!search.trials.empty())
    searches.push_back(search);
  if (Error error = writeFile(
          real, [&](raw_ostream &stream) { return write(stream, searches); }))
    return refuse(path, "cannot be written: " + toString(std::move(error)));
  return Error::success();
}
