//===- Conventions.cpp - Errors, text and options in C --------------------===//

#include "Conventions.h"

#include "Tile/Execution/Devices.h"
#include "Tile/Pipelines/Errors.h"
#include "Tile/Runtime/Calls.h"
#include "Tile/Runtime/Status.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::Error;

int32_t tile::report(Error error) {
  tileBegin(nullptr);
  if (error)
    fail(toString(std::move(error)));
  return static_cast<int32_t>(tileGetStatus());
}

const char *tile::keep(std::string text) {
  static thread_local std::string kept;
  kept = std::move(text);
  return kept.c_str();
}

template <typename Count>
static Error parseCount(const TileOption &option, Count &count) {
  if (!StringRef(option.value).getAsInteger(10, count) && count >= 0)
    return Error::success();
  return makeError(Twine("'") + option.name + "' needs a count, found '" +
                   option.value + "'");
}

static Error apply(const TileOption &option, ProgramOptions &options) {
  StringRef name = option.name;
  if (name == "device")
    return parseChoice(name, option.value, kDevices, options.device);
  if (name == "disable")
    return parseChoice(name, option.value, kOptimizations,
                       options.pipeline.disabled.emplace_back());
  if (name == "seed")
    return parseCount(option, options.seed);
  if (name == "gpu")
    return parseCount(option, options.gpu);
  if (name == "cache-bytes")
    return parseCount(option, options.cache.maxBytes);
  if (name == "cache")
    options.cache.folder = option.value;
  else if (name == "target")
    options.pipeline.target = option.value;
  else if (name == "function")
    options.function = option.value;
  else if (name == "set")
    options.pipeline.settings.emplace_back(option.value);
  else
    return makeError(
        "unknown option '" + name +
        "'; the options are cache, cache-bytes, device, disable, function, "
        "gpu, seed, set, target, tuned-for, tuning");
  return Error::success();
}

Error tile::parseOptions(ArrayRef<TileOption> given, ProgramOptions &options) {
  std::string tuning;
  std::vector<std::string> selectors;
  for (const TileOption &option : given) {
    if (StringRef(option.name) == "tuning")
      tuning = option.value;
    else if (StringRef(option.name) == "tuned-for")
      selectors.emplace_back(option.value);
    else if (Error error = apply(option, options))
      return error;
  }
  if (tuning.empty())
    return selectors.empty() ? Error::success()
                             : makeError("'tuned-for' needs 'tuning'");
  if (!options.function.empty())
    selectors.push_back("function=" + options.function);
  return applyTuning(tuning, selectors, options.pipeline);
}
