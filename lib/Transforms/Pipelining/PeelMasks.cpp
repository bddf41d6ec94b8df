//===- PeelMasks.cpp - Give unmasked iterations their own loop ------------===//

#include "Masks.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Gemms.h"
#include "Tile/Analysis/LiveRanges.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Assert.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile {
#define GEN_PASS_DEF_PEELMASKSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Folds the selects on `mask`, whose value in `loop` is `plain`.
static void dropMask(scf::ForOp loop, arith::CmpIOp mask, bool plain) {
  for (arith::SelectOp choice : collect<arith::SelectOp>(loop))
    if (choice.getCondition() == mask)
      IRRewriter(choice).replaceOp(choice, plain ? choice.getTrueValue()
                                                 : choice.getFalseValue());
  mask.replaceAllUsesWith(tile::Builder(mask).boolean(plain));
  mask.erase();
}

/// Without its mask, a loop that set an accumulator to zero or an infinity only
/// stores zero, which the gemm's `clear` can do.
static void foldClears(scf::ForOp loop) {
  for (GemmOp gemm : llvm::to_vector(loop.getOps<GemmOp>())) {
    Value sum = gemm.getAccumulator();
    auto fill = dyn_cast_if_present<ParallelOp>(findPreviousUser(gemm, sum));
    if (fill && overwrites(fill, sum) &&
        llvm::all_of(*fill.getBody(), [&](Operation &op) {
          auto store = dyn_cast<StoreOp>(op);
          return store ? store.getArray() == sum &&
                             matchPattern(op.getOperand(0), m_PosZeroFloat())
                       : isMemoryEffectFree(&op);
        })) {
      gemm.setClear(true);
      fill.erase();
    }
  }
}

/// The counter of the first iteration of the second loop.
static Value emitMiddle(scf::ForOp loop, ArrayRef<Mask> masks) {
  tile::Builder b(loop);
  Value first = loop.getLowerBound();
  Value length = b.sub(b.max(loop.getUpperBound(), first), first);
  Value all = b.castIndex(b.apply<arith::CeilDivUIOp>(length, loop.getStep()),
                          b.getI64Type());
  Value iterations = b.apply<arith::MinUIOp>(all, Mask::kMaxIterations);
  bool isPlainAtFirst = masks.front().isPlainAtFirst();
  Value boundary;
  for (const Mask &mask : masks) {
    Value own = mask.emitBoundary(b, iterations);
    if (boundary)
      own = isPlainAtFirst ? b.min(boundary, own) : b.max(boundary, own);
    boundary = own;
  }
  // Nothing is known of the iterations beyond the limit.
  if (!isPlainAtFirst)
    boundary = b.select(b.equal(iterations, all), boundary, all);
  return b.add(first, b.mul(b.toIndex(boundary), loop.getStep()));
}

static void peel(scf::ForOp loop, ArrayRef<Mask> masks) {
  TILE_ASSERT(!masks.empty() && llvm::all_equal(llvm::map_range(
                                    masks, std::mem_fn(&Mask::isPlainAtFirst))),
              "the masks must hide the same end of the loop");
  Value middle = emitMiddle(loop, masks);
  tile::Builder b(loop);
  bool isPlainAtFirst = masks.front().isPlainAtFirst();
  if (!isPlainAtFirst)
    b.setInsertionPointAfter(loop);
  IRMapping copies;
  auto plain = cast<scf::ForOp>(b.clone(*loop, copies));
  (isPlainAtFirst ? plain : loop).setUpperBound(middle);
  (isPlainAtFirst ? loop : plain).setLowerBound(middle);
  for (const Mask &mask : masks)
    dropMask(
        plain,
        cast<arith::CmpIOp>(copies.lookup(mask.getComparison().getOperation())),
        mask.getPlainValue());
  foldClears(plain);
}

static LogicalResult peelMasks(LaunchOp launch) {
  for (scf::ForOp loop : collect<scf::ForOp>(launch)) {
    // Elsewhere a mask costs too little to pay for a second copy of the body.
    if (llvm::none_of(loop.getOps<GemmOp>(), isAsyncGemm) ||
        !collect<ProduceOp>(loop).empty())
      continue;
    std::vector<Mask> masks = Mask::find(loop);
    if (masks.empty())
      continue;
    bool isPlainAtFirst = masks.front().isPlainAtFirst();
    Location first = masks.front().getComparison().getLoc();
    llvm::erase_if(masks, [&](const Mask &mask) {
      if (mask.isPlainAtFirst() == isPlainAtFirst)
        return false;
      remarkMissed(mask.getComparison().getLoc(), topic::kPeelMasks,
                   "every iteration applies this mask, because the one at " +
                       describePlace(first) + " hides the loop's other end");
      return true;
    });
    peel(loop, masks);
    remarkApplied(loop.getLoc(), topic::kPeelMasks,
                  "the iterations that need no mask have a loop of their own");
  }
  return success();
}

namespace {
struct PeelMasksPass : tile::impl::PeelMasksPassBase<PeelMasksPass> {
  void runOnOperation() override {
    if (failed(forEachAutomaticLaunch(getOperation(), Progress::Awaited,
                                      peelMasks)))
      signalPassFailure();
  }
};
} // namespace
