//===- SkewLoops.cpp - Run a loop's own loads ahead -----------------------===//

#include "Tile/Analysis/Scalars.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SKEWLOOPSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Emits `produce` as it would run when the loop's counter is `counter`, if the
/// loop gets that far.
static void emitTrip(tile::Builder &b, PipelinedOp loop, ProduceOp produce,
                     ArrayRef<Operation *> slice, Value counter) {
  b.when(b.compare(arith::CmpIPredicate::slt, counter, loop.getUpperBound()),
         [&] {
           IRMapping mapping;
           mapping.map(loop.getInductionVar(), counter);
           for (Operation *op : slice)
             b.clone(*op, mapping);
           b.clone(*produce, mapping);
         });
}

static bool startsWithFreshRing(PipelinedOp loop, Value ring) {
  for (Operation *op = loop->getParentOp(); !isa<LaunchOp>(op);
       op = op->getParentOp())
    if (isa<LoopLikeOpInterface>(op))
      return false;
  return llvm::all_of(ring.getUsers(),
                      [&](Operation *user) { return loop->isAncestor(user); });
}

static LogicalResult runAhead(PipelinedOp loop, ProduceOp produce) {
  auto lead = dyn_cast_if_present<IntegerAttr>(produce->removeAttr(kLeadAttr));
  if (!lead || lead.getInt() == 0)
    return success();
  SetVector<Operation *> slice;
  for (TmaLoadOp load : produce.getOps<TmaLoadOp>())
    if (failed(collectTimelessSlice(load.getOrigin(), loop, slice)))
      return load.emitOpError(
          "cannot run ahead: the loop may change its indices");

  tile::Builder b(produce.getLoc(), loop);
  Value trips = b.index(lead.getInt());
  produce.setFresh(startsWithFreshRing(loop, produce.getRing()));
  b.repeat(trips, [&](Value trip) {
    emitTrip(b, loop, produce, slice.getArrayRef(),
             b.add(loop.getLowerBound(), b.mul(trip, loop.getStep())));
  });
  produce.setFresh(false);
  // The slot that the last trip released is free from the top of this one.
  b.setInsertionPointToStart(loop.getBody());
  emitTrip(b, loop, produce, slice.getArrayRef(),
           b.add(loop.getInductionVar(), b.mul(trips, loop.getStep())));
  produce.erase();
  return success();
}

static LogicalResult skewLoops(LaunchOp launch) {
  IRRewriter rewriter(launch.getContext());
  for (PipelinedOp loop : collect<PipelinedOp>(launch)) {
    auto producers = llvm::to_vector(loop.getOps<ProduceOp>());
    for (ProduceOp produce : producers)
      if (failed(runAhead(loop, produce)))
        return failure();
    rewriter.setInsertionPoint(loop);
    auto plain =
        scf::ForOp::create(rewriter, loop.getLoc(), loop.getLowerBound(),
                           loop.getUpperBound(), loop.getStep());
    rewriter.inlineBlockBefore(loop.getBody(), plain.getBody()->getTerminator(),
                               plain.getInductionVar());
    loop.erase();
  }
  return success();
}

namespace {
struct SkewLoopsPass : tile::impl::SkewLoopsPassBase<SkewLoopsPass> {
  void runOnOperation() override {
    if (failed(forEachLaunch(getOperation(), Progress::Specialized, skewLoops)))
      signalPassFailure();
  }
};
} // namespace
