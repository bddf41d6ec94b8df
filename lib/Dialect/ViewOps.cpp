//===- ViewOps.cpp - Other ways to see a tile -----------------------------===//

#include "Verifiers.h"

using namespace mlir;
using namespace mlir::tile;

static LogicalResult verifyKind(Operation *op, ShapedType source,
                                ShapedType tile) {
  if (source.getTypeID() != tile.getTypeID())
    return op->emitOpError("needs two shared tiles or two fragments, ")
           << (isa<ViewOp>(op) ? "or two local arrays, " : "") << "found "
           << source << " and " << tile;
  return success();
}

SmallVector<int64_t> SliceOp::getSourceDims() {
  return getDimsAlong(getAlong(), getType(), getSource().getType());
}

LogicalResult SliceOp::verify() {
  ShapedType source = getSource().getType();
  if (source.getElementType() != getType().getElementType())
    return emitOpError("keeps the element type; 'tile.view' changes it");
  return failure(failed(verifyKind(*this, source, getType())) ||
                 failed(verifyIndices(*this, source, getOrigin())) ||
                 failed(verifyAlong(*this, getSourceDims(), getType().getRank(),
                                    source.getRank())) ||
                 failed(verifyNewTile(*this, getDynamicExtents())));
}

LogicalResult ViewOp::verify() {
  ShapedType source = getSource().getType();
  if (isa<LocalType>(source) &&
      source.getElementTypeBitWidth() != getType().getElementTypeBitWidth())
    return emitOpError("of a local array keeps the width of its elements, "
                       "which is ")
           << source.getElementTypeBitWidth() << " bits, found "
           << getType().getElementTypeBitWidth();
  auto countBits = [](ShapedType type) {
    return type.getNumElements() * getElementBits(type);
  };
  if (source.hasStaticShape() && getType().hasStaticShape() &&
      countBits(source) != countBits(getType()))
    return emitOpError("needs as many bits as its source, which has ")
           << countBits(source) << ", found " << countBits(getType());
  return failure(failed(verifyKind(*this, source, getType())) ||
                 failed(verifyNewTile(*this, getDynamicExtents())));
}

LogicalResult TensorAtOp::verify() {
  MemRefType type = getType();
  auto [strides, offset] = type.getStridesAndOffset();
  int64_t unknown = type.getLayout().isIdentity()
                        ? 0
                        : llvm::count_if(strides, ShapedType::isDynamic);
  if (offset != 0)
    return emitOpError("needs a type with no offset, found ") << type;
  if (getDynamicSizes().size() != type.getNumDynamicDims() ||
      std::ssize(getDynamicStrides()) != unknown)
    return emitOpError("needs one operand for each '?' of ") << type;
  for (Operation *user : (*this)->getUsers())
    if (user->hasTrait<OpTrait::IsTerminator>())
      return user->emitOpError(
          "lets a tensor of a kernel escape; choose its address instead");
  return success();
}
