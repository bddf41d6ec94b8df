//===- ComputeOps.cpp - Reductions, scans and sorts -----------------------===//

#include "Tile/Dialect/Internals.h"
#include "Verifiers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tile;

Type tile::getWorkingType(ShapedType array) {
  Type element = array.getElementType();
  return element.isInteger() || element.isF64()
             ? element
             : Float32Type::get(array.getContext());
}

template <typename Op>
static LogicalResult verifyDim(Op op) {
  int64_t rank = op.getSource().getType().getRank();
  if (std::cmp_greater_equal(op.getDim(), rank))
    return op.emitOpError("needs a dimension from 0 to ")
           << rank - 1 << ", found " << op.getDimAttr().getInt();
  return success();
}

SmallVector<int> ReduceOp::getKeptDims() {
  auto rank = static_cast<int>(getSource().getType().getRank());
  SmallVector<int> dims = llvm::to_vector(llvm::seq(rank));
  if (getDest().getType().getRank() == rank)
    dims[getDim()] = FragmentLayout::kNoDim;
  else
    dims.erase(dims.begin() + getDim());
  return dims;
}

void ReduceOp::getEffects(Effects &effects) {
  addRead(effects, getSourceMutable());
  if (!getClear())
    addRead(effects, getDestMutable());
  addWrite(effects, getDestMutable(), /*isWhole=*/true);
}

LogicalResult ReduceOp::verify() {
  if (failed(verifyDim(*this)))
    return failure();
  ShapedType source = getSource().getType();
  ShapedType dest = getDest().getType();
  auto shape = llvm::map_to_vector(getKeptDims(), [&](int dim) {
    return dim == FragmentLayout::kNoDim ? 1 : source.getDimSize(dim);
  });
  if (failed(verifyCompatibleShape(shape, dest.getShape())))
    return emitOpError("needs the shape of ")
           << source << " without dimension " << getDim()
           << ", or with extent 1 there; found " << dest;
  return verifyReduction(*this, getCombiner(), dest);
}

template <typename Op>
static LogicalResult verifyScan(Op op, Combiner combiner) {
  ShapedType source = op.getSource().getType();
  ShapedType dest = op.getDest().getType();
  if (failed(verifyCompatibleShape(source.getShape(), dest.getShape())))
    return op.emitOpError("needs tiles of one shape, found ")
           << source << " and " << dest;
  return failure(failed(verifyDim(op)) ||
                 failed(verifyReduction(op, combiner, dest)));
}

LogicalResult ScanOp::verify() { return verifyScan(*this, getCombiner()); }

LogicalResult CumsumOp::verify() { return verifyScan(*this, Combiner::Add); }

LogicalResult SortOp::verify() {
  if (failed(verifyDim(*this)))
    return failure();
  if (!getValues() && !getIndices())
    return emitOpError("needs 'values', 'indices' or both");
  ShapedType source = getSource().getType();
  int64_t length = source.getDimSize(getDim());
  SmallVector<int64_t> shape(source.getShape());
  shape[getDim()] = ShapedType::kDynamic;
  for (TypedValue<ShapedType> dest : {getValues(), getIndices()}) {
    if (!dest)
      continue;
    ShapedType type = dest.getType();
    if (failed(verifyCompatibleShape(shape, type.getShape())) ||
        (ShapedType::isStatic(length) && type.getDimSize(getDim()) > length))
      return emitOpError("needs results of one shape, which is that of ")
             << source << " or shorter along dimension " << getDim()
             << "; found " << type;
    shape[getDim()] = type.getDimSize(getDim());
  }
  Type element = source.getElementType();
  if (getValues() && getValues().getType().getElementType() != element)
    return emitOpError("needs values of ")
           << element << ", found " << getValues().getType().getElementType();
  if (Type index = getIndices() ? getElementTypeOrSelf(getIndices()) : nullptr;
      index && !index.isInteger(32) && !index.isInteger(64))
    return emitOpError("needs indices of i32 or i64, found ") << index;
  if (getIsUnsigned() && !element.isInteger())
    return emitOpError("takes 'unsigned' only with integers, found ")
           << element;
  return verifyComputable(*this, source);
}

LogicalResult WarpReduceOp::verify() {
  if (failed(verifyDim(*this)))
    return failure();
  FragmentType source = getSource().getType();
  FragmentType partial = getPartial().getType();
  auto isLeftBy = [&](int64_t lanes) {
    return partial.getLayout().getValue() ==
           source.getLayout().getValue().reduceInWarps(
               static_cast<int>(getDim()), lanes);
  };
  if (!source.getLayout() || !partial.getLayout() ||
      source.getRank() != partial.getRank() ||
      !(isLeftBy(getChip(*this).warpSize) || isLeftBy(1)))
    return emitOpError("needs a partial result in the layout that is left of "
                       "the source's");
  return verifyComputable(*this, partial);
}
