//===- ApplyTuning.cpp - A search's winner as options ---------------------===//

#include "Tile/Pipelines/Errors.h"
#include "Tile/Pipelines/TuningFile.h"
#include "Tile/Transforms/Utils/Assignment.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::Error;

using Searches = SmallVector<const Search *>;

static bool matches(const Search &search, StringRef selector) {
  auto [name, value] = Assignment(selector);
  if (auto found = search.problem.find(name.str());
      found != search.problem.end())
    return found->second == value;
  return (name == "function" && search.function == value) ||
         (name == "device" && search.device == value);
}

static Error refuse(StringRef path, const Twine &reason,
                    const Searches &searches) {
  std::string text = (path + " " + reason).str();
  for (const Search *each : searches)
    text +=
        llvm::formatv("\n  for {0}: function={1}", each->target, each->function)
            .str() +
        (each->problem.empty() ? "" : "," + each->describeProblem()) +
        (each->device.empty() ? "" : ",device=" + each->device);
  return makeError(text);
}

static void prefer(Searches &searches,
                   function_ref<bool(const Search *)> isBetter) {
  if (llvm::any_of(searches, isBetter))
    llvm::erase_if(searches, std::not_fn(isBetter));
}

/// Among searches that differ only in their candidates, keeps the one with the
/// fastest winner, or the later one in a tie.
static void keepFastest(Searches &searches) {
  auto getTime = [](const Search *search) {
    const Trial &winner = search->trials.front();
    return search->device.empty() ? winner.estimate : winner.seconds;
  };
  Searches all = searches;
  llvm::erase_if(searches, [&](const Search *own) {
    return llvm::any_of(all, [&](const Search *other) {
      return other->isRivalOf(*own) &&
             std::pair(getTime(other), own) < std::pair(getTime(own), other);
    });
  });
}

/// One search for each function, all for one target.
static llvm::Expected<Searches> select(StringRef path, const Searches &all,
                                       ArrayRef<std::string> selectors,
                                       const PipelineOptions &options) {
  llvm::MapVector<StringRef, Searches> byFunction;
  for (const Search *search : all)
    if ((options.target.empty() ||
         findChip(search->target) == findChip(options.target)) &&
        llvm::all_of(selectors,
                     [&](StringRef each) { return matches(*search, each); }))
      byFunction[search->function].push_back(search);
  if (byFunction.empty()) {
    SmallVector<std::string> wishes(selectors);
    if (!options.target.empty())
      wishes.insert(wishes.begin(), options.target);
    return refuse(path,
                  all.empty() ? "holds no search"
                              : "has no search for " + llvm::join(wishes, ",") +
                                    ", but these:",
                  all);
  }
  Searches chosen;
  for (Searches &searches : llvm::make_second_range(byFunction)) {
    for (StringRef setting : options.settings)
      prefer(searches,
             [&](const Search *each) { return matches(*each, setting); });
    // A measurement outweighs the model, but only on the same problem.
    if (llvm::all_equal(llvm::map_range(searches, [](const Search *each) {
          return std::tie(each->target, each->problem);
        })))
      prefer(searches,
             [](const Search *each) { return !each->device.empty(); });
    keepFastest(searches);
    llvm::append_range(chosen, searches);
  }
  if (chosen.size() > byFunction.size() ||
      !llvm::all_equal(llvm::map_range(chosen, std::mem_fn(&Search::target))))
    return refuse(path,
                  "has several searches; choose with 'target' and "
                  "'tuned-for' among these:",
                  chosen);
  return chosen;
}

Error tile::applyTuning(StringRef path, ArrayRef<std::string> selectors,
                        PipelineOptions &options) {
  llvm::Expected<std::vector<Search>> file = readTuningFile(path);
  if (!file)
    return file.takeError();
  llvm::Expected<Searches> chosen = select(
      path, llvm::to_vector(llvm::make_pointer_range(std::as_const(*file))),
      selectors, options);
  if (!chosen)
    return chosen.takeError();

  Choice merged;
  for (const Search *search : *chosen) {
    const Choice &best = search->trials.front().choice;
    for (const auto &[name, value] : best.settings) {
      if (llvm::any_of(options.settings, [&](StringRef given) {
            return Assignment(given).name == name;
          }))
        continue;
      if (const llvm::json::Value *other = merged.find(name);
          other && *other != value)
        return refuse(path,
                      "gives '" + name +
                          "' two values; set it, or choose a function with "
                          "'tuned-for' among these:",
                      *chosen);
      merged.set(name, value);
    }
    llvm::append_range(merged.disabled, best.disabled);
  }
  options.target = chosen->front()->target;
  for (const Search *search : *chosen)
    options.tuned.push_back(
        {path.str(), search->function, search->program, search->source});
  for (const auto &[name, value] : merged.settings)
    options.settings.push_back(name + "=" + llvm::to_string(value));
  llvm::append_range(options.disabled, merged.disabled);
  return Error::success();
}
