//===- Ptxas.cpp - Assembling PTX with the CUDA toolkit -------------------===//

#include "BackEnd.h"
#include "Folder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Target/Nvptx.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::tile;
namespace sys = llvm::sys;

std::optional<std::string> tile::findPtxas() {
  if (std::optional<std::string> chosen = sys::Process::GetEnv("TILE_PTXAS"))
    return chosen->empty() ? std::nullopt : chosen;
  std::string usual = "/usr/local/cuda";
  std::string home = sys::Process::GetEnv("CUDA_HOME").value_or(usual);
  llvm::ErrorOr<std::string> found = sys::findProgramByName("ptxas");
  if (!found)
    found = sys::findProgramByName("ptxas", {home + "/bin", usual + "/bin"});
  return found ? std::optional(*found) : std::nullopt;
}

static bool prints(Operation *kernel) {
  return llvm::any_of(collect<LLVM::CallOp>(kernel), [](LLVM::CallOp call) {
    return call.getCallee() == "vprintf";
  });
}

/// The most bytes that a kernel of the log spills.
static int64_t countSpilledBytes(StringRef log) {
  static const llvm::Regex spills("([0-9]+) bytes spill stores");
  int64_t most = 0;
  SmallVector<StringRef> groups;
  for (StringRef line : llvm::split(log, '\n'))
    if (int64_t bytes = 0;
        spills.match(line, &groups) && llvm::to_integer(groups.back(), bytes))
      most = std::max(most, bytes);
  return most;
}

/// Says that one block on an SM is enough, so that registers are not scarce.
static std::string settleForOneBlock(StringRef ptx) {
  std::string result;
  for (StringRef line : llvm::split(ptx, '\n'))
    if (!line.starts_with(".minnctapersm"))
      result +=
          (line + (line.starts_with(".maxntid") ? "\n.minnctapersm 1\n" : "\n"))
              .str();
  return result;
}

/// ptxas exits with 0 after spills and C75xx warnings, however slow the code.
static void remarkOnLostSpeed(ModuleOp module, StringRef log) {
  llvm::StringMap<Operation *> kernels;
  module.walk([&](LLVM::LLVMFuncOp kernel) {
    kernels.try_emplace(kernel.getName(), kernel);
  });
  Operation *kernel = module;
  for (StringRef line : llvm::split(log, '\n')) {
    StringRef quoted = line.split('\'').second.split('\'').first;
    if (Operation *named = kernels.lookup(quoted))
      kernel = named;
    Location loc = kernel->getLoc();
    if (line.contains("(C75"))
      remarkMissed(loc, topic::kPtxas,
                   "ptxas: " + line.split(':').second.trim());
    else if (countSpilledBytes(line) != 0)
      remarkMissed(loc, topic::kLocalMemory,
                   "the kernel spills to local memory: " + line.trim());
    else if (line.contains("stack frame") &&
             !line.contains(" 0 bytes stack frame"))
      remarkMissed(loc, topic::kLocalMemory,
                   Twine("the kernel keeps ") +
                       (prints(kernel) ? "what it prints"
                                       : "arrays that it indexes at run time") +
                       " in local memory: " + line.split(',').first.trim());
  }
}

static FailureOr<std::string> assemble(ModuleOp module, StringRef ptx,
                                       std::string &report) {
  Location loc = module.getLoc();
  std::optional<std::string> ptxas = findPtxas();
  if (!ptxas)
    return emitError(loc, "a cubin needs the CUDA toolkit's ptxas; put it on "
                          "PATH or name it in TILE_PTXAS");

  Folder folder(loc);
  if (failed(folder.create()) || failed(folder.write("kernels.ptx", ptx)))
    return failure();
  std::string input = folder.getPath("kernels.ptx");
  std::string output = folder.getPath("kernels.cubin");
  std::string log = folder.getPath("log");

  std::string problem;
  int status = sys::ExecuteAndWait(
      *ptxas,
      {*ptxas, "-v", "--gpu-name", getChip(module).name, input, "-o", output},
      /*Env=*/std::nullopt, {"", log, log}, /*SecondsToWait=*/0,
      /*MemoryLimit=*/0, &problem);
  std::string cubin = folder.read("kernels.cubin");
  report = folder.read("log");
  if (StringRef(report).contains("Unsupported .version"))
    return emitError(loc) << *ptxas << " is too old for "
                          << getChip(module).name
                          << "; name a later one in TILE_PTXAS, or make that "
                             "empty to let the driver compile";
  if (status != 0 || cubin.empty())
    return emitError(loc) << *ptxas << " failed: " << problem << report;
  return cubin;
}

FailureOr<std::string> tile::runPtxas(ModuleOp module, std::string &report) {
  FailureOr<std::string> ptx = translateToPtx(module);
  if (failed(ptx))
    return failure();
  FailureOr<std::string> cubin = assemble(module, *ptx, report);
  if (failed(cubin))
    return failure();
  // ptxas may spill to fit more blocks, which pays only for a few registers.
  constexpr int64_t kFewBytes = 16;
  if (countSpilledBytes(report) > kFewBytes &&
      !StringRef(*ptx).contains("setmaxnreg") &&
      !StringRef(report).contains("Used 255 registers")) {
    std::string again;
    FailureOr<std::string> roomy =
        assemble(module, settleForOneBlock(*ptx), again);
    if (succeeded(roomy) && countSpilledBytes(again) == 0)
      std::tie(cubin, report) = std::pair(std::move(roomy), std::move(again));
  }
  remarkOnLostSpeed(module, report);
  return cubin;
}

FailureOr<std::string> tile::translateToCubin(ModuleOp module) {
  std::string report;
  return runPtxas(module, report);
}
