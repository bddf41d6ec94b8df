//===- LoweredOps.cpp - Ops that outlive the tiles ------------------------===//

#include "Tile/Dialect/Tile.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult LaunchKernelOp::verify() {
  if (getGrid().empty() || getGrid().size() > 3)
    return emitOpError("needs a grid of 1 to 3 dimensions, found ")
           << getGrid().size();
  return success();
}

LogicalResult LaunchKernelOp::verifySymbolUses(SymbolTableCollection &symbols) {
  // Once its module has become a binary, the kernel itself is no symbol.
  StringAttr module = getKernel().getRootReference();
  if (getKernel().getNestedReferences().size() != 1 ||
      !symbols.lookupNearestSymbolFrom(*this, module))
    return emitOpError("needs a kernel of a module or binary, found ")
           << getKernel();
  return success();
}
