//===- Runnable.cpp - What running asks of a function, and learns from it -===//

#include "Runnable.h"

#include "Tile/Analysis/Functions.h"
#include "Tile/Dialect/Tile.h"
#include "Tile/Transforms/Prerequisites.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult tile::keepOnly(ModuleOp module, StringRef name) {
  SmallVector<StringRef> names;
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic() && !function.isExternal())
      names.push_back(function.getName());
  if (names.empty())
    return emitError(module.getLoc(), "there is no public 'func.func' to run");
  if (name.empty() && names.size() == 1)
    name = names.front();
  if (!llvm::is_contained(names, name))
    return emitError(module.getLoc())
           << "choose the function to run, from " << llvm::join(names, ", ");

  auto function = module.lookupSymbol<func::FuncOp>(name);
  for (Operation &op : llvm::make_early_inc_range(*module.getBody()))
    if (&op != function && !isa<gpu::GPUModuleOp>(op))
      op.erase();
  return success();
}

LogicalResult tile::checkHostCode(func::FuncOp function) {
  WalkResult result = function.getBody().walk<WalkOrder::PreOrder>(
      [](Operation *op) -> WalkResult {
        if (isa<LaunchOp, LaunchKernelOp, WorkspaceOp, LogOp, AssertOp>(op))
          return WalkResult::skip();
        // Upstream's lowering crashes on these.
        if (auto expand = dyn_cast<memref::ExpandShapeOp>(op))
          for (const ReassociationIndices &group :
               expand.getReassociationIndices())
            if (llvm::count_if(group, [&](int64_t dim) {
                  return expand.getResultType().isDynamicDim(dim);
                }) > 1)
              return op->emitOpError(
                  "can split a dimension into only one dynamic size; use "
                  "'memref.reinterpret_cast'");
        if (isa<math::ErfOp, math::ErfcOp, math::CbrtOp, math::AcoshOp,
                math::AsinhOp, math::AtanhOp, math::IPowIOp>(op))
          return op->emitOpError(
              "cannot run in host code, since LLVM has no intrinsic for it");
        if (failed(checkFloat8Use(op)))
          return failure();
        bool isKnown = !isa<memref::GetGlobalOp>(op) &&
                       llvm::is_contained({"tile", "func", "arith", "math",
                                           "scf", "affine", "memref"},
                                          op->getName().getDialectNamespace());
        if (isKnown && (op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() ||
                        isMemoryEffectFree(op)))
          return success();
        return op->emitOpError("cannot run in host code, which may only "
                               "compute scalars, take views, make a "
                               "'tile.workspace' and launch");
      });
  return failure(result.wasInterrupted());
}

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
