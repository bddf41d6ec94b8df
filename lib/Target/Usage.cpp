//===- Usage.cpp - The assemblers' counts of registers --------------------===//

#include "BackEnd.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Target/Amdgcn.h"
#include "Tile/Target/Kernels.h"
#include "Tile/Target/Nvptx.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::tile;

namespace {
/// Patterns for a report's lines, with one capture each. A kernel's name comes
/// before its figures.
struct Patterns {
  llvm::Regex kernel;
  llvm::Regex registers;
  llvm::Regex localBytes;
};
} // namespace

static void read(StringRef report, const Patterns &patterns,
                 RegisterUsages &usages) {
  StringRef kernel;
  SmallVector<StringRef> groups;
  for (StringRef line : llvm::split(report, '\n')) {
    if (patterns.kernel.match(line, &groups))
      kernel = groups.back();
    else if (patterns.registers.match(line, &groups))
      llvm::to_integer(groups.back(), usages[kernel].registers);
    else if (patterns.localBytes.match(line, &groups))
      llvm::to_integer(groups.back(), usages[kernel].localBytes);
  }
}

LogicalResult tile::measureRegisters(ModuleOp module, RegisterUsages &usages) {
  if (getChip(module).vendor == Vendor::Amd) {
    FailureOr<std::string> assembly = translateToAmdgcn(module);
    read(assembly.value_or(""),
         {{"^    \\.name: +(.*)"},
          {"^    \\.vgpr_count: +([0-9]+)"},
          {"^    \\.private_segment_fixed_size: +([0-9]+)"}},
         usages);
    return assembly;
  }
  std::string report;
  if (findPtxas() && failed(runPtxas(module, report)))
    return failure();
  read(report,
       {{"Compiling entry function '([^']*)'"},
        {"Used ([0-9]+) registers"},
        {"([0-9]+) bytes stack frame"}},
       usages);
  return success();
}
