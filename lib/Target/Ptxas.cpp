//===- Ptxas.cpp - Assembling PTX with the CUDA toolkit -------------------===//

#include "Tile/Dialect/Tile.h"
#include "Tile/Target/Nvptx.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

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

/// ptxas exits with 0 after these, however much speed they cost.
static void remarkOnLostSpeed(ModuleOp module, StringRef log) {
  llvm::StringMap<Location> kernels;
  module.walk([&](LLVM::LLVMFuncOp kernel) {
    kernels.try_emplace(kernel.getName(), kernel.getLoc());
  });
  Location loc = module.getLoc();
  for (StringRef line : llvm::split(log, '\n')) {
    StringRef quoted = line.split('\'').second.split('\'').first;
    if (auto named = kernels.find(quoted); named != kernels.end())
      loc = named->second;
    if (line.contains("(C75"))
      emitRemark(loc) << "ptxas: " << line.split(':').second.trim();
    else if (line.contains("spill stores") &&
             !line.contains(" 0 bytes stack frame, 0 bytes spill stores"))
      emitRemark(loc) << "the kernel spills to local memory: " << line.trim();
  }
}

static std::string readFile(StringRef path) {
  auto buffer = llvm::MemoryBuffer::getFile(path);
  return buffer ? (*buffer)->getBuffer().str() : "";
}

FailureOr<std::string> tile::translateToCubin(ModuleOp module) {
  Location loc = module.getLoc();
  std::optional<std::string> ptxas = findPtxas();
  if (!ptxas)
    return emitError(loc, "a cubin needs the CUDA toolkit's ptxas; put it on "
                          "PATH or name it in TILE_PTXAS");
  FailureOr<std::string> ptx = translateToPtx(module);
  if (failed(ptx))
    return failure();

  SmallString<128> folder;
  if (std::error_code error = sys::fs::createUniqueDirectory("tile", folder))
    return emitError(loc) << "cannot make a temporary folder: "
                          << error.message();
  llvm::scope_exit cleanUp(
      [&] { std::ignore = sys::fs::remove_directories(folder); });
  std::string input = (folder + "/kernels.ptx").str();
  std::string output = (folder + "/kernels.cubin").str();
  std::string log = (folder + "/log").str();
  if (std::error_code error = sys::writeFileWithEncoding(input, *ptx))
    return emitError(loc) << "cannot write " << input << ": "
                          << error.message();

  std::string problem;
  int status = sys::ExecuteAndWait(
      *ptxas,
      {*ptxas, "-v", "--gpu-name", getChip(module).name, input, "-o", output},
      /*Env=*/std::nullopt, {"", log, log}, /*SecondsToWait=*/0,
      /*MemoryLimit=*/0, &problem);
  std::string cubin = readFile(output);
  if (status != 0 || cubin.empty())
    return emitError(loc) << *ptxas << " failed: " << problem << readFile(log);
  remarkOnLostSpeed(module, readFile(log));
  return cubin;
}
