//===- Slices.cpp - Slices that gemms and TMA use in place ----------------===//

#include "Tile/Analysis/Slices.h"

#include "Tile/Analysis/Integers.h"
#include "Tile/Analysis/Names.h"
#include "Tile/Dialect/Internals.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::takesSlices(Operation *op) {
  return isa<GemmOp>(op) || (isa<CopyOp>(op) && isManual(op));
}

bool tile::isRowSlice(Operation *op) {
  auto slice = dyn_cast<SliceOp>(op);
  return slice && slice.getType().getRank() == 1;
}

static bool mayNeedSwizzle(Operation *user) {
  return isa<GemmOp>(user) || (isa<SliceOp>(user) && !isRowSlice(user) &&
                               llvm::any_of(user->getUsers(), takesSlices));
}

bool tile::isUsedInPlace(Operation *view) {
  return findSliceObstacle(view).empty();
}

std::string tile::findSliceObstacle(Operation *view) {
  std::string name = nameOf(view->getResult(0));
  auto slice = dyn_cast<SliceOp>(view);
  if (!slice)
    return "it is a view of " + name + ", and only slices are used in place";
  if (!slice->hasOneUse() || !takesSlices(*slice->user_begin()))
    return "another op uses the slice of " + name;
  auto whole = dyn_cast<SharedType>(slice.getSource().getType());
  if (!whole)
    return "it is a slice of " + name + ", which is not a shared tile";
  if (!slice.getSource().getDefiningOp<SharedOp>())
    return "it is a slice of a view of " + name + "; slice the tile itself";
  if (whole.getLayout())
    return name + " has a given layout";
  int64_t rank = whole.getRank();
  int64_t outer = rank - slice.getType().getRank();
  if (slice.getType().getRank() > 2 || slice.getSourceDims().front() != outer)
    return "the slice does not run along the last one or two dimensions of " +
           name;

  SmallVector<int64_t> extents(outer, 1);
  llvm::append_range(extents, slice.getType().getShape());
  SmallVector<int64_t> units(outer, 1);
  if (!isRowSlice(slice))
    units.append({SharedLayout::kSwizzleRows,
                  elementsIn(whole, SharedLayout::kChunkBytes)});
  else if (llvm::any_of(slice.getSource().getUsers(), mayNeedSwizzle))
    return "the slice is a row of " + name +
           ", which a gemm or TMA also takes as a matrix";
  else
    units.push_back(elementsIn(whole, SharedLayout::kLineBytes));
  IntegerAnalysis integers(slice, Trust::Checked);
  for (auto [dim, index, extent, size, unit] :
       llvm::enumerate(slice.getOrigin(), extents, whole.getShape(), units)) {
    if (!integers.isBelow(index, size - extent + 1))
      return llvm::formatv("the slice is not known to lie inside {0} along "
                           "dimension {1}; an index such as k % n is",
                           name, dim);
    if (size % unit != 0)
      return llvm::formatv("{0} has {1} elements along dimension {2}, which is "
                           "not a multiple of {3}",
                           name, size, dim, unit);
    if (integers.getDivisor(index, unit) != unit)
      return llvm::formatv("the slice of {0} is not known to start at a "
                           "multiple of {1} along dimension {2}",
                           name, unit, dim);
  }
  return {};
}
