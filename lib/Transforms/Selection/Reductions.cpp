//===- Reductions.cpp - Reductions in two steps ---------------------------===//

#include "Reductions.h"

#include "Tile/Analysis/Elements.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Utils/Allocations.h"
#include "Tile/Transforms/Utils/Copies.h"

using namespace mlir;
using namespace mlir::tile;

static Value emitPartial(tile::Builder &b, ReduceOp reduce) {
  auto source = cast<FragmentType>(reduce.getSource().getType());
  auto dim = static_cast<int>(reduce.getDim());
  FragmentLayout layout = source.getLayout().getValue().reduceInWarps(
      dim, getChip(reduce).warpSize);
  SmallVector<int64_t> shape(source.getShape());
  shape[dim] = layout.getSpan(dim);
  Value partial = allocateFragment(
      reduce, b.getLoc(), shape, getWorkingType(reduce.getDest().getType()),
      FragmentLayoutAttr::get(b.getContext(), layout));
  WarpReduceOp::create(b, reduce.getCombiner(), reduce.getAbs(),
                       reduce.getSource(), dim, partial);
  return partial;
}

/// Every replica combines the parts in one order, so all get the same bits.
static void emitTotal(tile::Builder &b, ReduceOp reduce, Value partial,
                      ValueRange at) {
  auto type = cast<ShapedType>(partial.getType());
  SmallVector<Value> from(type.getRank());
  for (auto [dim, index] : llvm::zip_equal(reduce.getKeptDims(), at))
    if (dim != FragmentLayout::kNoDim)
      from[dim] = index;

  Value total;
  if (!reduce.getClear())
    total = b.convertElements(LoadOp::create(b, reduce.getDest(), at),
                              type.getElementType());
  for (int64_t part : llvm::seq(type.getDimSize(reduce.getDim()))) {
    from[reduce.getDim()] = b.index(part);
    Value term = LoadOp::create(b, partial, from);
    total = total ? b.combine(reduce.getCombiner(), total, term) : term;
  }
  ShapedType dest = reduce.getDest().getType();
  StoreOp::create(b, b.convertElements(total, dest.getElementType()),
                  reduce.getDest(), at);
}

void tile::splitReduction(ReduceOp reduce) {
  Builder b(reduce);
  Value partial = emitPartial(b, reduce);
  ShapedType dest = reduce.getDest().getType();
  ParallelOp loop = b.parallel(dest.getShape(), [&](ValueRange at) {
    emitTotal(b, reduce, partial, at);
  });
  if (auto fragment = dyn_cast<FragmentType>(dest))
    loop.setLayoutAttr(fragment.getLayout());
  else
    loop.setLayoutAttr(FragmentLayoutAttr::get(
        b.getContext(), getCoalescedLayout(loop, dest.getShape(), {loop})));

  auto isInLoop = [&](OpOperand &use) {
    return loop->isAncestor(use.getOwner());
  };
  if (llvm::any_of(partial.getUses(), [&](OpOperand &use) {
        return isInLoop(use) && !isInOwnRegisters(use.getOwner());
      })) {
    b.setInsertionPoint(loop);
    Value exchanged = allocateSharedLike(loop, partial);
    partial.replaceUsesWithIf(exchanged, isInLoop);
    CopyOp::create(b, partial, exchanged);
  }
  reduce.erase();
}
