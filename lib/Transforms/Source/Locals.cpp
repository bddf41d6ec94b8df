//===- Locals.cpp - What the passes on local arrays share -----------------===//

#include "Locals.h"

#include "Tile/Analysis/Elements.h"
#include "Tile/Transforms/Utils/Prerequisites.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::isFlat(LocalOp local) {
  return local.getType().getRank() == 1 &&
         llvm::none_of(local->getUsers(), llvm::IsaPred<ViewOp>);
}

LogicalResult tile::requireFlatLocals(Operation *root) {
  if (failed(requireProgress(root, Progress::Simt)))
    return failure();
  for (LocalOp local : collect<LocalOp>(root))
    if (!isFlat(local) ||
        local.getType().getNumElements() > kMaxElementsPerThread)
      return reportMissingPass(local, "tile-flatten-locals");
  return success();
}

SetVector<Value> tile::findWrittenLocals(Operation *op) {
  SetVector<Value> arrays;
  op->walk([&](StoreOp store) {
    auto local = store.getArray().getDefiningOp<LocalOp>();
    if (local && !op->isAncestor(local))
      arrays.insert(local);
  });
  return arrays;
}

TypedAttr tile::reinterpret(TypedAttr pad, Type type) {
  auto real = dyn_cast<FloatAttr>(pad);
  APInt bits = real ? real.getValue().bitcastToAPInt()
                    : cast<IntegerAttr>(pad).getValue();
  if (auto floatType = dyn_cast<FloatType>(type))
    return FloatAttr::get(type, APFloat(floatType.getFloatSemantics(), bits));
  return IntegerAttr::get(type, bits.sext(type.getIntOrFloatBitWidth()));
}
