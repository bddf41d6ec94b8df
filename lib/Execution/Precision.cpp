//===- Precision.cpp - How coarsely a program rounds ----------------------===//

#include "Tile/Execution/Precision.h"

#include "Tile/Analysis/Functions.h"
#include "Tile/Dialect/Tile.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tile;

Rounding tile::findRounding(ModuleOp module) {
  Rounding rounding;
  auto note = [&](Type type) {
    if (auto real = dyn_cast<FloatType>(getElementTypeOrSelf(type)))
      rounding.epsilon = std::max(
          rounding.epsilon,
          std::ldexp(1.0, 1 - static_cast<int>(real.getFPMantissaWidth())));
  };
  module.walk([&](Operation *op) {
    if (auto flagged = dyn_cast<arith::ArithFastMathInterface>(op))
      if (arith::FastMathFlagsAttr flags = flagged.getFastMathFlagsAttr())
        rounding.isExact &= flags.getValue() == arith::FastMathFlags::none;
    // An approximation counts as a type of its own precision.
    if (isExpandedFunction(op) && allowsApproximation(op))
      rounding.epsilon =
          std::max(rounding.epsilon, isa<math::TanhOp>(op) ? 0x1p-10 : 0x1p-17);
    if (auto copy = dyn_cast<CopyOp>(op)) {
      if (copy.getSource().getType().getElementType() !=
          copy.getDest().getType().getElementType())
        note(copy.getDest().getType());
    } else if (isa<ReduceOp, CumsumOp>(op)) {
      note(op->getOperands().back().getType());
    } else if (!isa<SharedOp, FragmentOp, SliceOp, WorkspaceOp, LoadOp,
                    arith::BitcastOp, arith::ConstantOp>(op)) {
      llvm::for_each(op->getResultTypes(), note);
    }
  });
  return rounding;
}
