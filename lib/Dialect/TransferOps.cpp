//===- TransferOps.cpp - Copies by special instructions -------------------===//

#include "Verifiers.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult TensorMapOp::verify() {
  MemRefType tensor = getTensor().getType();
  TensorMapType map = getType();
  if (std::ssize(map.getBox()) != tensor.getRank() ||
      map.getElementType() != tensor.getElementType())
    return emitOpError("needs a box of the tensor's rank and element type");
  return success();
}

template <typename Op>
static LogicalResult verifyTransfer(Op op) {
  TensorMapType map = op.getMap().getType();
  SharedType tile = op.getTile().getType();
  int64_t rank = std::ssize(map.getBox());
  if (std::ssize(op.getOrigin()) != rank)
    return op.emitOpError("needs ")
           << rank << " indices, found " << op.getOrigin().size();
  if (map.getElementType() != tile.getElementType())
    return op.emitOpError("cannot convert element types");
  if (tile.getLayout() &&
      tile.getLayout().getValue().getSwizzleBytes() != map.getSwizzle())
    return op.emitOpError("needs the same swizzle in the map and the tile");
  return verifyAlong(op, op.getAlong(), tile.getRank(), rank);
}

LogicalResult TmaLoadOp::verify() { return verifyTransfer(*this); }
LogicalResult TmaStoreOp::verify() { return verifyTransfer(*this); }

LogicalResult AsyncCopyOp::verify() {
  MemRefType source = getSource().getType();
  MemRefType dest = getDest().getType();
  if (source.getElementType() != dest.getElementType())
    return emitOpError("cannot convert element types");
  if (!llvm::is_contained({4, 8, 16},
                          getLengthAttr().getInt() * getElementBytes(source)))
    return emitOpError("copies 4, 8 or 16 bytes");
  return failure(failed(verifyIndices(*this, source, getSourceIndices())) ||
                 failed(verifyIndices(*this, dest, getDestIndices())));
}

LogicalResult StoreMatrixOp::verify() {
  SharedType dest = getDest().getType();
  if (dest.getRank() != 2 ||
      dest.getShape() != getSource().getType().getShape())
    return emitOpError("needs two matrices of one shape");
  if (getElementBytes(dest) != 2)
    return emitOpError("stores 16-bit elements, not ") << dest.getElementType();
  return success();
}
