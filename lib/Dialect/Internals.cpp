//===- Internals.cpp - Questions about any op -----------------------------===//

#include "Tile/Dialect/Internals.h"

#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tile;

std::string tile::describePlace(Location loc) {
  auto place = loc->findInstanceOf<FileLineColLoc>();
  return place ? place.getFilename().str() + ":" + llvm::utostr(place.getLine())
               : "an unknown place";
}

SetVector<Value> tile::getInputs(Operation *op) {
  SetVector<Value> inputs(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  return inputs;
}
