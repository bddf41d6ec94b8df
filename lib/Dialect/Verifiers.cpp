//===- Verifiers.cpp - Checks that several ops share ----------------------===//

#include "Verifiers.h"

#include "Tile/Dialect/Internals.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult tile::reportLack(Operation *op, StringRef what) {
  return op->emitOpError("needs ")
         << what << ", which " << getChip(op).name << " lacks";
}

LogicalResult tile::verifyAlong(Operation *op, ArrayRef<int64_t> along,
                                int64_t tileRank, int64_t tensorRank) {
  if (tileRank > tensorRank)
    return op->emitOpError("cannot fit a tile of rank ")
           << tileRank << " in a " << (isa<SliceOp>(op) ? "tile" : "tensor")
           << " of rank " << tensorRank;
  if (std::ssize(along) != tileRank || along.front() < 0 ||
      along.back() >= tensorRank ||
      llvm::adjacent_find(along, std::greater_equal<>()) != along.end())
    return op->emitOpError("needs 'along' to list ")
           << tileRank << " dimensions below " << tensorRank
           << " in rising order";
  return success();
}

SmallVector<int64_t> tile::getDimsAlong(std::optional<ArrayRef<int64_t>> along,
                                        ShapedType part, ShapedType whole) {
  if (along)
    return llvm::to_vector(*along);
  return llvm::to_vector(
      llvm::seq(whole.getRank() - part.getRank(), whole.getRank()));
}

LogicalResult tile::verifyNewTile(Operation *op, ValueRange dynamicExtents) {
  auto type = cast<ShapedType>(op->getResult(0).getType());
  if (dynamicExtents.size() != type.getNumDynamicDims())
    return op->emitOpError("needs one operand for each '?' of ")
           << type << ", found " << dynamicExtents.size();
  for (Operation *user : op->getUsers()) {
    // Casts join an outlined kernel's tiles to their storage.
    if (user->hasTrait<InKernel>() || (isa<UnrealizedConversionCastOp>(user) &&
                                       !op->getParentOfType<LaunchOp>()))
      continue;
    InFlightDiagnostic error = user->emitOpError(
        "lets a tile escape; only 'tile' ops may use one, so copy it instead");
    error.attachNote(op->getLoc()) << "the tile is allocated here";
    return error;
  }
  return success();
}

LogicalResult tile::verifyIndices(Operation *op, ShapedType type,
                                  ValueRange indices) {
  if (std::ssize(indices) != type.getRank())
    return op->emitOpError("needs ") << type.getRank() << " indices for "
                                     << type << ", found " << indices.size();
  return success();
}

LogicalResult tile::verifyPad(Operation *op, TypedAttr pad, ShapedType source) {
  if (pad && (!isa<IntegerAttr, FloatAttr>(pad) ||
              pad.getType() != source.getElementType()))
    return op->emitOpError("needs a pad value of type ")
           << source.getElementType() << ", found " << pad;
  return success();
}

LogicalResult tile::verifyComputable(Operation *op, Type type) {
  Type element = getElementTypeOrSelf(type);
  if (isFloat8(element) || isPacked(element))
    return op->emitOpError("cannot compute in ")
           << element << "; use a wider type, and copy to it";
  return success();
}

static LogicalResult verifyCombiner(Operation *op, Combiner combiner,
                                    Type type) {
  using enum Combiner;
  if (llvm::is_contained({And, Or, Xor, MaxUnsigned, MinUnsigned}, combiner) &&
      !getElementTypeOrSelf(type).isInteger())
    return op->emitOpError("combines only integers by ")
           << stringifyCombiner(combiner) << ", found "
           << getElementTypeOrSelf(type);
  return verifyComputable(op, type);
}

LogicalResult tile::verifyReduction(Operation *op, Combiner combiner,
                                    Type type) {
  if (combiner == Combiner::Exchange)
    return op->emitOpError(
        "cannot combine by exchange, which only an atomic can");
  return verifyCombiner(op, combiner, type);
}

LogicalResult tile::verifyAtomic(Operation *op, Combiner combiner,
                                 ShapedType type) {
  if (combiner == Combiner::MaxNum || combiner == Combiner::MinNum)
    return op->emitOpError("combines by add, max, min, their unsigned forms, "
                           "and, or, xor or exchange, found ")
           << stringifyCombiner(combiner);
  return verifyCombiner(op, combiner, type);
}
