//===- Program.cpp - The C API --------------------------------------------===//

#include "Tile-c/Program.h"

#include "Tile/Execution/Devices.h"
#include "Tile/Runtime/Calls.h"
#include "Tile/Runtime/Status.h"
#include "Tile/Target/Description.h"
#include "llvm/Support/CBindingWrapping.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::Error;

namespace {
DEFINE_SIMPLE_CONVERSION_FUNCTIONS(Program, TileProgram *)
} // namespace

static int32_t report(Error error) {
  tileBegin(nullptr);
  if (error)
    fail(toString(std::move(error)));
  return static_cast<int32_t>(tileGetStatus());
}

static const char *keep(std::string text) {
  static thread_local std::string kept;
  kept = std::move(text);
  return kept.c_str();
}

static Error parseCount(const TileOption &option, uint64_t &count) {
  if (!StringRef(option.value).getAsInteger(10, count))
    return Error::success();
  return llvm::createStringError(Twine("error: '") + option.name +
                                 "' needs a count, found '" + option.value +
                                 "'");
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
    return llvm::createStringError(
        "error: unknown option '" + name +
        "'; the options are cache, cache-bytes, device, disable, function, "
        "seed, set, target");
  return Error::success();
}

TileProgram *tileProgramCreate(const char *name, const char *source,
                               size_t size, const TileOption *options,
                               size_t optionCount) {
  ProgramOptions parsed;
  for (const TileOption &option : ArrayRef(options, optionCount))
    if (report(apply(option, parsed)) != 0)
      return nullptr;
  auto program =
      Program::create({StringRef(source, size), name}, std::move(parsed));
  return report(program.takeError()) == 0 ? wrap(program->release()) : nullptr;
}

void tileProgramDestroy(TileProgram *program) { delete unwrap(program); }

const char *tileProgramDescribe(TileProgram *program) {
  const Program &own = *unwrap(program);
  return keep(llvm::to_string(llvm::json::Value(llvm::json::Object{
      {"function", describeText(own.getFunctionName())},
      {"target", own.getTarget()},
      {"device", kDevices[llvm::to_underlying(own.getDevice())].Name},
      {"device_note", describeText(own.getDeviceNote())},
      {"arguments", describeArguments(own.getSignature())}})));
}

const char *tileProgramGetRemarks(TileProgram *program) {
  return keep(unwrap(program)->getRemarks());
}

const char *tileProgramGetAssembly(TileProgram *program) {
  llvm::Expected<std::string> text = unwrap(program)->getAssembly();
  return report(text.takeError()) == 0 ? keep(std::move(*text)) : nullptr;
}

int32_t tileProgramLaunch(TileProgram *program, const TileTensor *arguments,
                          size_t argumentCount, int32_t gpu, void *stream) {
  return report(
      unwrap(program)->launch({arguments, argumentCount}, gpu, stream));
}

int32_t tileProgramLaunchAndWait(TileProgram *program,
                                 const TileTensor *arguments,
                                 size_t argumentCount, int32_t gpu) {
  return report(
      unwrap(program)->launchAndWait({arguments, argumentCount}, gpu));
}

int32_t tileProgramRun(TileProgram *program, const TileTensor *arguments,
                       size_t argumentCount) {
  return report(unwrap(program)->run({arguments, argumentCount}));
}
