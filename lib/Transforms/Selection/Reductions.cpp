//===- Reductions.cpp - Reductions in two steps ---------------------------===//

#include "Reductions.h"

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Utils/Allocations.h"
#include "Tile/Transforms/Utils/Copies.h"
#include "Tile/Transforms/Utils/Loops.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

/// What remains once each `lanes` threads have combined their elements.
static Value emitPartial(tile::Builder &b, ReduceOp reduce, int64_t lanes) {
  auto source = cast<FragmentType>(reduce.getSource().getType());
  auto dim = static_cast<int>(reduce.getDim());
  FragmentLayout layout =
      source.getLayout().getValue().reduceInWarps(dim, lanes);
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

void tile::deferReduction(ReduceOp reduce) {
  auto dest = dyn_cast<FragmentType>(reduce.getDest().getType());
  auto source = cast<FragmentType>(reduce.getSource().getType());
  bool wouldRoundOtherwise =
      reduce.getCombiner() == Combiner::Add &&
      isa<FloatType>(reduce.getDest().getType().getElementType()) &&
      !reduce->hasAttr(kUnorderedAttr);
  if (reduce.getClear() || !dest || wouldRoundOtherwise ||
      reduce.getSource() == reduce.getDest() ||
      dest.getElementType() != getWorkingType(dest) ||
      spanOf(source.getLayout().getValue().getThreads(),
             static_cast<int>(reduce.getDim())) == 1)
    return;
  Operation *loop =
      findLoopToLeave(reduce, reduce.getDest(), [&](Operation *op) {
        return llvm::none_of(reduce.getDest().getUsers(), [&](Operation *user) {
          return user != reduce && op->isAncestor(user);
        });
      });
  if (!loop)
    return;

  Builder b(reduce);
  Combiner combiner = reduce.getCombiner();
  Value terms = emitPartial(b, reduce, /*lanes=*/1);
  auto type = cast<FragmentType>(terms.getType());
  Value own = allocateFragment(loop, b.getLoc(), type.getShape(),
                               type.getElementType(), type.getLayout());
  b.parallel(type.getShape(), [&](ValueRange at) {
     Value old = LoadOp::create(b, own, at);
     StoreOp::create(b, b.combine(combiner, old, LoadOp::create(b, terms, at)),
                     own, at);
   }).setLayoutAttr(type.getLayout());
  b.setInsertionPoint(loop);
  FillOp::create(b, own, b.identity(combiner, type.getElementType()));
  reduce->moveAfter(loop);
  reduce.getSourceMutable().set(own);
  reduce.setAbs(false);
}

/// Moves the first half of a reduction up to that of an earlier one, so that
/// one barrier serves both.
static void joinEarlierExchange(WarpReduceOp reduce, CopyOp exchange) {
  for (Operation *op = reduce->getPrevNode(); op; op = op->getPrevNode()) {
    auto earlier = dyn_cast<CopyOp>(op);
    if (earlier && isa_and_present<WarpReduceOp>(op->getPrevNode()) &&
        earlier.getSource() ==
            cast<WarpReduceOp>(op->getPrevNode()).getPartial()) {
      reduce->moveAfter(op);
      return exchange->moveAfter(reduce);
    }
    if (!(isa<ParallelOp, WarpReduceOp, FillOp>(op) || isInert(op)) ||
        conflict(op, reduce))
      return;
  }
}

void tile::splitReduction(ReduceOp reduce) {
  Builder b(reduce);
  Value partial = emitPartial(b, reduce, getChip(reduce).warpSize);
  auto first = cast<WarpReduceOp>(reduce->getPrevNode());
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
    joinEarlierExchange(first, CopyOp::create(b, partial, exchanged));
  }
  reduce.erase();
}
