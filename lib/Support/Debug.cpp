//===- Debug.cpp - Debug logs and statistics ------------------------------===//

#include "Tile/Support/Debug.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::tile;

static llvm::StringSet<> &getLoggedPasses() {
  // Never destroyed, since a thread may compile while the process exits.
  static auto *passes = new llvm::StringSet<>;
  return *passes;
}

void tile::enableLog(StringRef pass) { getLoggedPasses().insert(pass); }

bool tile::isLogEnabled(StringRef pass) {
  const llvm::StringSet<> &passes = getLoggedPasses();
  return !passes.empty() && (passes.contains(pass) || passes.contains("all"));
}

LogLine::LogLine(StringRef pass, Location loc) {
  stream << "[" << pass << "] ";
  if (auto place = loc->findInstanceOf<FileLineColLoc>())
    stream << llvm::sys::path::filename(place.getFilename().getValue()) << ":"
           << place.getLine() << ": ";
}

LogLine::~LogLine() { llvm::errs() << text + "\n"; }
