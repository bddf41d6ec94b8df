//===- DataOps.cpp - Tiles and the data flow between them -----------------===//

#include "Verifiers.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tile;

//===----------------------------------------------------------------------===//
// SharedOp and FragmentOp
//===----------------------------------------------------------------------===//

LogicalResult SharedOp::verify() {
  return verifyNewTile(*this, getDynamicExtents());
}

LogicalResult FragmentOp::verify() {
  FragmentLayoutAttr layout = getType().getLayout();
  if (layout &&
      failed(verifyThreadCount(*this, layout.getValue().getThreadCount())))
    return failure();
  return verifyNewTile(*this, getDynamicExtents());
}

//===----------------------------------------------------------------------===//
// CopyOp
//===----------------------------------------------------------------------===//

TypedValue<MemRefType> CopyOp::getTensor() {
  if (auto tensor = dyn_cast<TypedValue<MemRefType>>(Value(getSource())))
    return tensor;
  return dyn_cast<TypedValue<MemRefType>>(Value(getDest()));
}

TypedValue<ShapedType> CopyOp::getTile() {
  return isa<MemRefType>(getDest().getType()) ? getSource() : getDest();
}

OperandRange CopyOp::getOrigin() {
  return getSourceIndices().empty() ? getDestIndices() : getSourceIndices();
}

SmallVector<int64_t> CopyOp::getTensorDims() {
  return getDimsAlong(getAlong(), getTile().getType(), getTensor().getType());
}

void CopyOp::getEffects(Effects &effects) {
  addRead(effects, getSourceMutable());
  if (getAtomic())
    addRead(effects, getDestMutable());
  addWrite(effects, getDestMutable(), !isa<MemRefType>(getDest().getType()));
}

static LogicalResult verifyMulticast(CopyOp copy) {
  ArrayRef<int64_t> ranks = copy.getMulticast();
  if (!copy.getTensor() || !isa<SharedType>(copy.getDest().getType()) ||
      copy.getAtomic() || copy.getDisableTma())
    return copy.emitOpError(
        "can multicast only from a tensor to a shared tile, by TMA");
  if (llvm::adjacent_find(ranks, std::greater_equal<>()) != ranks.end())
    return copy.emitOpError("needs 'multicast' to list ranks in rising order");
  return failure(failed(verifyRank(copy, ranks.front())) ||
                 failed(verifyRank(copy, ranks.back())));
}

LogicalResult CopyOp::verify() {
  ShapedType source = getSource().getType();
  ShapedType dest = getDest().getType();
  bool loads = isa<MemRefType>(source);
  bool stores = isa<MemRefType>(dest);
  if (loads && stores)
    return emitOpError(
        "needs a tile on one side, to give the region its shape");
  if ((!loads && !getSourceIndices().empty()) ||
      (!stores && !getDestIndices().empty()))
    return emitOpError("copies whole tiles; only a tensor takes indices");
  if (getPadAttr() && !loads)
    return emitOpError("takes a pad value only when it reads a tensor");
  if (std::optional<Combiner> combiner = getAtomic();
      combiner && failed(verifyAtomic(*this, *combiner, dest)))
    return failure();
  if (failed(verifyNotify(*this, getBarriers(), getBarrierIndex())))
    return failure();
  if (getBarriers() && (!loads || !isa<SharedType>(dest) || getAtomic()))
    return emitOpError("can notify an mbarrier only if it copies from a tensor "
                       "to a shared tile, and is not atomic");
  if (getAsync() && (!loads || !isa<SharedType>(dest) || getAtomic() ||
                     getBarriers() || !getMulticast().empty()))
    return emitOpError(
        "can be 'async' only if it copies from a tensor to a shared tile, with "
        "no 'atomic', 'notify' or 'multicast'");
  if (!getMulticast().empty() && failed(verifyMulticast(*this)))
    return failure();

  if (!loads && !stores) {
    if (getAlong())
      return emitOpError("takes 'along' only when one side is a tensor");
    if (failed(verifyCompatibleShape(source.getShape(), dest.getShape())))
      return emitOpError("needs tiles of one shape, found ")
             << source << " and " << dest;
    return success();
  }
  MemRefType tensor = getTensor().getType();
  return failure(
      failed(verifyIndices(*this, tensor, getOrigin())) ||
      failed(verifyPad(*this, getPadAttr(), source)) ||
      failed(verifyAlong(*this, getTensorDims(), getTile().getType().getRank(),
                         tensor.getRank())));
}

//===----------------------------------------------------------------------===//
// Im2colOp
//===----------------------------------------------------------------------===//

LogicalResult Im2colOp::verify() {
  if (getImages().getType().getRank() != 4 ||
      getDest().getType().getRank() != 2)
    return emitOpError("copies from a tensor of rank 4 to a tile of rank 2");
  for (auto [name, pair, least] : {std::tuple("window", getWindow(), 1),
                                   std::tuple("strides", getStrides(), 1),
                                   std::tuple("dilations", getDilations(), 1),
                                   std::tuple("padding", getPadding(), 0)}) {
    if (pair.size() != 2)
      return emitOpError("needs a height and a width in '") << name << "'";
    for (Value value : pair)
      if (int64_t number = getConstantIntValue(value).value_or(least);
          number < least)
        return emitOpError("needs at least ")
               << least << " in '" << name << "', found " << number;
  }
  return success();
}
