//===- CollapseLoops.cpp - One loop for the parts of a tile ---------------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Debug.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile {
#define GEN_PASS_DEF_COLLAPSELOOPSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

#define DEBUG_TYPE "tile-collapse-loops"

TILE_STATISTIC(numCollapsed, "Serial loops that joined a parallel loop");

/// The parallel loop that ends `loop`, if the two only read tensors and make
/// one store, to a shared tile.
static ParallelOp findPartLoader(scf::ForOp loop) {
  auto inner = dyn_cast_if_present<ParallelOp>(
      loop.getBody()->getTerminator()->getPrevNode());
  if (!inner || inner.getLayout() || !inner->getDiscardableAttrs().empty() ||
      loop.getNumResults() != 0 || std::ssize(inner.getExtents()) == kMaxRank)
    return {};
  auto stores = llvm::to_vector(inner.getOps<StoreOp>());
  auto onlyReads = [&](Operation *op) {
    return WalkResult(
        success(op == inner || op == stores.front() || isInert(op) ||
                (isa<LoadOp>(op) && isa<MemRefType>(getArrayType(op)))));
  };
  return stores.size() == 1 && isa<SharedType>(getArrayType(stores.front())) &&
                 !loop.getBody()->walk(onlyReads).wasInterrupted()
             ? inner
             : ParallelOp();
}

static void collapse(scf::ForOp loop) {
  std::optional<APInt> count = loop.getStaticTripCount();
  ParallelOp inner = findPartLoader(loop);
  if (!inner || !count || count->isZero() || count->ugt(kMaxElementsPerThread))
    return;
  SmallVector<int64_t> extents = {static_cast<int64_t>(count->getZExtValue())};
  llvm::append_range(extents, inner.getExtents());
  tile::Builder b(inner.getLoc(), loop);
  ParallelOp whole = b.parallel(extents, [&](ValueRange at) {
    IRMapping values;
    Value step = loop.getStep();
    values.map(loop.getInductionVar(),
               b.add(b.mul(b.castIndex(at.front(), step.getType()), step),
                     loop.getLowerBound()));
    values.map(inner.getBody()->getArguments(), at.drop_front());
    for (Operation *op = &loop.getBody()->front(); op != inner;
         op = op->getNextNode())
      b.clone(*op, values);
    for (Operation &op : *inner.getBody())
      b.clone(op, values);
  });
  std::optional<IndexMap> map = IndexMap::of(*whole.getOps<StoreOp>().begin());
  if (!map || !map->usesEveryDigit() || !map->spansArray())
    return whole.erase();
  loop.erase();
  ++numCollapsed;
}

namespace {
struct CollapseLoopsPass
    : tile::impl::CollapseLoopsPassBase<CollapseLoopsPass> {
  void runOnOperation() override {
    auto collapseAll = [](LaunchOp launch) {
      llvm::for_each(collect<scf::ForOp>(launch), collapse);
      return success();
    };
    if (failed(
            forEachLaunch(getOperation(), Progress::Specialized, collapseAll)))
      signalPassFailure();
  }
};
} // namespace
