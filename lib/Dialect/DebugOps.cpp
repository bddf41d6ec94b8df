//===- DebugOps.cpp - Printing and assertions -----------------------------===//

#include "Verifiers.h"

using namespace mlir;
using namespace mlir::tile;

void PrintOp::getEffects(Effects &effects) {
  effects.emplace_back(MemoryEffects::Write::get(), OrderingResource::get());
  for (OpOperand &value : getValuesMutable())
    if (isa<ShapedType>(value.get().getType()))
      addRead(effects, value);
}

LogicalResult PrintOp::verify() {
  if (getValues().size() > kMaxPrintedValues)
    return emitOpError("prints at most ")
           << kMaxPrintedValues << " values, found " << getValues().size();
  if (llvm::none_of(getValues().getTypes(), llvm::IsaPred<ShapedType>))
    return success();
  if (getValues().size() != 1)
    return emitOpError("prints either scalars or one tile");
  return tile::detail::verifyCollective(*this);
}
