//===- Language.cpp - What source programs may hold -----------------------===//

#include "Tile/Transforms/Source/Language.h"

#include "Tile/Analysis/Functions.h"
#include "Tile/Dialect/ElementTypes.h"
#include "Tile/Dialect/Internals.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::isSourceDialect(StringRef name) {
  return llvm::is_contained(
      {"tile", "arith", "math", "scf", "affine", "memref"}, name);
}

static Type findFloat8(Operation *op) {
  for (Value value : llvm::concat<Value>(op->getOperands(), op->getResults()))
    if (isFloat8(value.getType()) || isa<Float4E2M1FNType>(value.getType()))
      return value.getType();
  return {};
}

bool tile::canUseFloat8(Operation *op) {
  if (!findFloat8(op))
    return true;
  if (isa<arith::TruncFOp>(op))
    return !op->getOperand(0).getType().isF64();
  return isa_and_present<TileDialect, scf::SCFDialect>(op->getDialect()) ||
         isa<arith::BitcastOp, arith::ConstantOp, arith::ExtFOp,
             arith::SelectOp, arith::SIToFPOp, arith::UIToFPOp>(op);
}

LogicalResult tile::checkFloat8Use(Operation *op) {
  if (canUseFloat8(op))
    return success();
  return op->emitOpError("cannot compute with ")
         << findFloat8(op) << "; convert to and from f32";
}

LogicalResult tile::checkDimensions(Operation *function) {
  for (memref::DimOp size : collect<memref::DimOp>(function)) {
    auto type = dyn_cast<MemRefType>(size.getSource().getType());
    std::optional<int64_t> dim = size.getConstantIndex();
    if (type && dim && (*dim < 0 || *dim >= type.getRank()))
      return emitError(size.getLoc()) << "a tensor of rank " << type.getRank()
                                      << " has no dimension " << *dim;
  }
  return success();
}

bool tile::hasLowering(Operation *op) {
  if (isa<arith::AddUIExtendedOp>(op))
    return !op->getResult(0).getType().isIndex();
  if (isa_and_present<TileDialect, arith::ArithDialect>(op->getDialect()))
    return !isa<arith::ScalingExtFOp, arith::ScalingTruncFOp>(op) &&
           !op->hasAttr("roundingmode");
  return isExpandedFunction(op) ||
         isa<scf::ForOp, scf::IfOp, scf::WhileOp, scf::ConditionOp,
             scf::YieldOp, memref::DimOp, math::AbsFOp, math::AbsIOp,
             math::CeilOp, math::CopySignOp, math::FloorOp, math::FmaOp,
             math::RoundEvenOp, math::RoundOp, math::SqrtOp, math::TruncOp,
             math::IsFiniteOp, math::IsInfOp, math::IsNaNOp,
             math::CountLeadingZerosOp, math::CountTrailingZerosOp,
             math::CtPopOp>(op);
}

bool tile::isKernelType(Type type) {
  return findTypeInfo(type) || isPacked(type) || isTensorType(type) ||
         isa<SharedType, FragmentType, LocalType, MbarriersType>(type);
}

bool tile::canRunInKernel(Operation *op) {
  return hasLowering(op) && canUseFloat8(op) &&
         llvm::all_of(op->getOperandTypes(), isKernelType) &&
         llvm::all_of(op->getResultTypes(), isKernelType);
}
