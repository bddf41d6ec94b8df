//===- TransferOps.cpp - Copies by special instructions -------------------===//

#include "Tile/Dialect/Internals.h"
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
static LogicalResult verifyTransfer(Op op, SharedType tile) {
  TensorMapType map = op.getMap().getType();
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

LogicalResult TmaLoadOp::verify() {
  if (getMulticast() && !isa<ProduceOp>((*this)->getParentOp()))
    return emitOpError("can only multicast into a ring");
  return failure(
      failed(verifyNotify(*this, getBarriers(), getBarrierIndex())) ||
      failed(verifyTransfer(*this, getTile().getType())));
}

LogicalResult TmaStoreOp::verify() {
  return verifyTransfer(*this, getTile().getType());
}

bool tile::isMadeOfMatrices(Type tile, const Chip &chip) {
  auto type = dyn_cast<FragmentType>(tile);
  if (!type || type.getRank() != 2 || !type.getLayout() || !chip.matrixAtom)
    return false;
  const FragmentLayout &layout = type.getLayout().getValue();
  return layout.fits(type.getShape()) && !layout.hasReplicas() &&
         startsWith(layout.getRegisters(), chip.matrixAtom->getRegisters()) &&
         startsWith(layout.getThreads(), chip.matrixAtom->getThreads());
}

bool StorePiecesOp::canCut(FragmentType source, int64_t columns,
                           const Chip &chip) {
  if (!isMadeOfMatrices(source, chip) || source.getDimSize(0) % kRows != 0 ||
      source.getDimSize(1) % columns != 0)
    return false;
  Digits warps(source.getLayout().getValue().getThreads());
  take(warps, chip.warpSize);
  return llvm::all_of(warps, [&](const Digit &digit) {
    return digit.stride % (digit.dim == 0 ? kRows : columns) == 0;
  });
}

int64_t StorePiecesOp::getBufferCount() {
  int64_t threads =
      getSource().getType().getLayout().getValue().getThreadCount();
  return getStaging().getType().getDimSize(0) / kRows /
         (threads / getChip(*this).warpSize);
}

LogicalResult StorePiecesOp::verify() {
  SharedType staging = getStaging().getType();
  if (failed(verifyTransfer(*this, staging)))
    return failure();
  ArrayRef<int64_t> box = getMap().getType().getBox();
  int64_t columns = box.back();
  if (staging.getRank() != 2 || staging.getDimSize(1) != columns ||
      box[getAlong()[0]] != kRows || llvm::product_of(box) != kRows * columns ||
      !staging.getLayout() || getMap().getType().getSwizzle() == 0)
    return emitOpError("needs swizzled boxes of ")
           << kRows << " rows, as wide as the staging tile";
  if (!llvm::is_contained({16, 32}, getElementBits(staging)) ||
      (getAdd() && !staging.getElementType().isF32()))
    return emitOpError("stores 16-bit or 32-bit elements, and adds only f32");
  if (!canCut(getSource().getType(), columns, getChip(*this)))
    return emitOpError("needs a fragment of which each warp holds whole boxes");
  if (getBufferCount() == 0)
    return emitOpError("needs a buffer for each warp");
  return success();
}

LogicalResult AsyncCopyOp::verify() {
  MemRefType source = getSource().getType();
  MemRefType dest = getDest().getType();
  if (source.getElementType() != dest.getElementType())
    return emitOpError("cannot convert element types");
  if (!llvm::is_contained({4, 8, 16},
                          bytesOf(source, getLengthAttr().getInt())))
    return emitOpError("copies 4, 8 or 16 bytes");
  return failure(failed(verifyIndices(*this, source, getSourceIndices())) ||
                 failed(verifyIndices(*this, dest, getDestIndices())));
}

LogicalResult StoreMatrixOp::verify() {
  SharedType dest = getDest().getType();
  if (dest.getRank() != 2 ||
      dest.getShape() != getSource().getType().getShape())
    return emitOpError("needs two matrices of one shape");
  if (getElementBits(dest) != 16)
    return emitOpError("stores 16-bit elements, not ") << dest.getElementType();
  return success();
}
