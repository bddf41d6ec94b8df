//===- Lld.cpp - Linking code objects in this process ---------------------===//

#include "BackEnd.h"
#include "Folder.h"
#include "lld/Common/Driver.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SaveAndRestore.h"

#include <mutex>

LLD_HAS_DRIVER(elf)

using namespace mlir;
using namespace mlir::tile;

static bool runLld(ArrayRef<const char *> arguments, raw_ostream &log) {
  // lld keeps its state in globals, and resets every option of the process
  // that it can see.
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  llvm::cl::SubCommand &options = llvm::cl::SubCommand::getTopLevel();
  llvm::SaveAndRestore named(options.OptionsMap,
                             decltype(options.OptionsMap)());
  llvm::SaveAndRestore positional(options.PositionalOpts, {});
  return lld::lldMain(arguments, log, log, {{lld::Gnu, &lld::elf::link}})
             .retCode == 0;
}

FailureOr<std::string> tile::linkCodeObject(Location loc, StringRef object) {
  Folder folder(loc);
  if (failed(folder.create()) || failed(folder.write("kernels.o", object)))
    return failure();
  std::string input = folder.getPath("kernels.o");
  std::string output = folder.getPath("kernels.hsaco");
  std::string log;
  llvm::raw_string_ostream stream(log);
  if (!runLld({"ld.lld", "-shared", "--no-undefined", "--threads=1",
               input.c_str(), "-o", output.c_str()},
              stream))
    return emitError(loc) << "cannot link the kernels: " << log;
  return folder.read("kernels.hsaco");
}
