//===- Precision.cpp - How coarsely a program rounds ----------------------===//

#include "Tile/Execution/Precision.h"

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Functions.h"
#include "Tile/Dialect/Internals.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tile;

/// Above 1, or 0 for a type that holds no floats.
static double getSpacing(Type type) {
  auto real = dyn_cast<FloatType>(getElementTypeOrSelf(type));
  return real ? std::exp2(1.0 - real.getFPMantissaWidth()) : 0;
}

/// Whether `array` may hold a float that the program has computed.
static bool holdsResults(ModuleOp module, Value array, DenseSet<Value> &seen) {
  Memory memory = Memory::of(array);
  if (!seen.insert(memory.root).second)
    return false;
  auto isComputed = [&](Operation *op) {
    if (op->getNumRegions() != 0 || isa<FillOp>(op) || !mayWrite(op, memory))
      return false;
    if (auto copy = dyn_cast<CopyOp>(op))
      return holdsResults(module, copy.getSource(), seen);
    auto store = dyn_cast<StoreOp>(op);
    auto load = store ? store.getValue().getDefiningOp<LoadOp>() : nullptr;
    return !load || holdsResults(module, load.getArray(), seen);
  };
  return llvm::any_of(collect<Operation *>(module), isComputed);
}

static double findFactorEpsilon(ModuleOp module) {
  double epsilon = 0;
  for (GemmOp gemm : collect<GemmOp>(module))
    for (Value factor : {gemm.getA(), gemm.getB()})
      if (DenseSet<Value> seen; holdsResults(module, factor, seen))
        epsilon =
            std::max(epsilon, gemm.getTf32() ? kEpsilonOfTf32
                                             : getSpacing(factor.getType()));
  return epsilon;
}

Rounding tile::findRounding(ModuleOp module) {
  Rounding rounding;
  rounding.factorEpsilon = findFactorEpsilon(module);
  auto note = [&](Type type) {
    rounding.epsilon = std::max(rounding.epsilon, getSpacing(type));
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
    } else if (isa<ReduceOp, ScanOp, CumsumOp>(op)) {
      note(op->getOperands().back().getType());
    } else if (!isa<SharedOp, FragmentOp, SliceOp, WorkspaceOp, LoadOp,
                    arith::BitcastOp, arith::ConstantOp>(op)) {
      llvm::for_each(op->getResultTypes(), note);
    }
  });
  return rounding;
}
