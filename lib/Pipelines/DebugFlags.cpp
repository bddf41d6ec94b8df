//===- DebugFlags.cpp - Flags that show the passes at work ----------------===//

#include "Tile/Pipelines/DebugFlags.h"

#include "Tile/Pipelines/Pipelines.h"
#include "Tile/Support/Debug.h"
#include "mlir/IR/AsmState.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Support/Timing.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/StringSaver.h"

#include <mutex>

using namespace mlir;
using namespace mlir::tile;
namespace cl = llvm::cl;

static constexpr StringLiteral kVariable = "TILE_DEBUG_FLAGS";

namespace {
struct LoggedPassParser : cl::parser<std::string> {
  using cl::parser<std::string>::parser;

  static bool parse(cl::Option &flag, StringRef, StringRef name,
                    std::string &value) {
    value = name;
    return name != "all" && !PassInfo::lookup(name) &&
           flag.error("'" + name + "' is neither a pass nor 'all'");
  }
};

struct OwnFlags {
  cl::OptionCategory category{"Tile's debugging options"};
  cl::list<std::string, bool, LoggedPassParser> log{
      "tile-log",
      cl::desc("Log the decisions of these passes, or of 'all'"),
      cl::value_desc("pass"),
      cl::CommaSeparated,
      cl::cat(category),
      cl::callback([](const std::string &pass) { enableLog(pass); })};
  cl::opt<bool> statistics{"tile-stats", cl::desc("Count what the passes do"),
                           cl::cat(category)};
};

struct Reading {
  std::string error;
  bool hasFlags = false;
};
} // namespace

/// Null until the flags are registered. A library leaves its process's options
/// alone unless TILE_DEBUG_FLAGS is set.
static OwnFlags *ownFlags = nullptr;

cl::OptionCategory &tile::registerDebugFlags() {
  if (!ownFlags) {
    registerPassesAndPipelines();
    registerAsmPrinterCLOptions();
    registerPassManagerCLOptions();
    registerDefaultTimingManagerCLOptions();
    ownFlags = new OwnFlags;
  }
  return ownFlags->category;
}

static bool isDebugFlag(StringRef name) {
  return name.starts_with("mlir-") || name == "tile-log" ||
         name == "tile-stats";
}

/// cl::ParseCommandLineOptions would also take `--help`, which ends the
/// process, and ask again for the options that a tool requires.
static LogicalResult addFlag(StringRef word) {
  auto [name, text] = word.ltrim('-').split('=');
  cl::Option *flag = cl::getRegisteredOptions().lookup(name);
  if (!flag || !isDebugFlag(name))
    return failure();
  SmallVector<StringRef> values;
  text.split(values, ',', flag->getMiscFlags() & cl::CommaSeparated ? -1 : 0);
  return failure(llvm::any_of(values, [&](StringRef value) {
    return flag->addOccurrence(0, flag->ArgStr, value);
  }));
}

static Reading read() {
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  SmallVector<const char *> words;
  cl::TokenizeGNUCommandLine(llvm::sys::Process::GetEnv(kVariable).value_or(""),
                             saver, words);
  if (words.empty() && !ownFlags)
    return {};
  registerDebugFlags();
  for (StringRef word : words)
    if (failed(addFlag(word)))
      return {(kVariable + " cannot hold '" + word +
               "'; it takes --tile-log=PASS, --tile-stats and flags like "
               "--mlir-print-ir-after-all")
                  .str()};
  if (ownFlags->statistics)
    llvm::EnableStatistics(/*DoPrintOnExit=*/false);
  return {"", llvm::any_of(cl::getRegisteredOptions(), [](const auto &flag) {
            return isDebugFlag(flag.first) && flag.second->getNumOccurrences();
          })};
}

static const Reading &readOnce() {
  // Never destroyed, since a thread may compile while the process exits.
  static const auto *reading = new Reading(read());
  return *reading;
}

llvm::Error tile::readDebugFlags() {
  const std::string &error = readOnce().error;
  return error.empty() ? llvm::Error::success()
                       : llvm::createStringError(error);
}

bool tile::hasDebugFlags() { return readOnce().hasFlags; }

LogicalResult tile::runWithDebugFlags(Operation *op,
                                      function_ref<void(PassManager &)> build) {
  if (llvm::Error error = readDebugFlags())
    return emitError(UnknownLoc::get(op->getContext()),
                     toString(std::move(error)));
  static std::mutex mutex;
  std::unique_lock lock(mutex, std::defer_lock);
  // The pass manager prints its timings when destroyed, so it must not outlive
  // the lock.
  PassManager pm(op->getContext());
  build(pm);
  if (!hasDebugFlags() || pm.empty())
    return pm.run(op);
  lock.lock();
  if (failed(applyPassManagerCLOptions(pm)))
    return failure();
  applyDefaultTimingPassManagerCLOptions(pm);
  LogicalResult result = pm.run(op);
  printStatistics();
  return result;
}

void tile::printStatistics() {
  if (!ownFlags || !ownFlags->statistics || llvm::GetStatistics().empty())
    return;
  llvm::PrintStatistics(llvm::errs());
  llvm::ResetStatistics();
}
