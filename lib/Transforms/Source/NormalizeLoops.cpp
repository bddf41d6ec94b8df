//===- NormalizeLoops.cpp - Loops inside parallel loops -------------------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_NORMALIZELOOPSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// The parallel loop that ends `outer`, if the two can be one loop.
static ParallelOp findCollapsible(ParallelOp outer) {
  Block &body = *outer.getBody();
  auto inner = body.empty() ? nullptr : dyn_cast<ParallelOp>(body.back());
  if (!inner || inner.getLayout() || outer.getLayout())
    return nullptr;
  auto rank = std::ssize(outer.getExtents()) + std::ssize(inner.getExtents());
  int64_t iterations = llvm::product_of(outer.getExtents()) *
                       llvm::product_of(inner.getExtents());
  if (rank > kMaxRank || iterations > kMaxTileElements)
    return nullptr;
  // What comes before the inner loop will run for each of its iterations.
  auto canRepeat = [&](Operation &op) {
    return !isa<LocalOp>(op) &&
           (isa<AssumeOp>(op) || wouldOpBeTriviallyDead(&op)) &&
           !conflict(&op, inner);
  };
  return llvm::all_of(llvm::drop_end(body), canRepeat) ? inner : nullptr;
}

static void collapse(ParallelOp outer, ParallelOp inner) {
  IRRewriter rewriter(outer);
  SmallVector<Value> variables;
  SmallVector<int64_t> extents(outer.getExtents());
  for (BlockArgument variable : inner.getBody()->getArguments())
    variables.push_back(
        outer.getBody()->addArgument(variable.getType(), variable.getLoc()));
  llvm::append_range(extents, inner.getExtents());
  outer.setExtents(extents);
  rewriter.inlineBlockBefore(inner.getBody(), inner, variables);
  inner.erase();
}

/// As in TileLang, threads do not share out a loop that only fills their own
/// arrays.
static bool fillsOnlyLocalArrays(ParallelOp loop) {
  bool stores = false;
  WalkResult result = loop.walk([&](Operation *op) -> WalkResult {
    if (!isElementAccess(op))
      return success();
    Memory memory = Memory::of(getArrayOperand(op).get());
    if (isa<LoadOp>(op))
      return failure(memory.isFragment() && !isOnlyAssumed(op));
    stores = true;
    auto local = dyn_cast<LocalType>(memory.root.getType());
    return success(local && local.getRank() != 0);
  });
  return stores && !result.wasInterrupted();
}

static void serialize(ParallelOp loop) {
  tile::Builder b(loop);
  SmallVector<Value> counters;
  for (int64_t extent : loop.getExtents()) {
    Value first = b.index(0);
    Value end = b.index(extent);
    auto serial = scf::ForOp::create(b, first, end, b.index(1));
    counters.push_back(serial.getInductionVar());
    b.setInsertionPoint(serial.getBody()->getTerminator());
  }
  IRRewriter(b).inlineBlockBefore(loop.getBody(), &*b.getInsertionPoint(),
                                  counters);
  loop.erase();
}

/// Returns whether anything has changed.
static bool normalizeLoops(SimtOp simt) {
  bool hasChanged = false;
  for (ParallelOp outer : collect<ParallelOp>(simt))
    if (ParallelOp inner = findCollapsible(outer)) {
      collapse(outer, inner);
      hasChanged = true;
    }
  // Outer loops come first, since a loop in a serial one may stay parallel.
  SmallVector<ParallelOp> loops = collect<ParallelOp>(simt);
  for (ParallelOp loop : llvm::reverse(loops))
    if (loop->getParentOfType<ParallelOp>() || fillsOnlyLocalArrays(loop)) {
      serialize(loop);
      hasChanged = true;
    }
  for (PipelinedOp loop : collect<PipelinedOp>(simt))
    if (loop->getParentOfType<ParallelOp>()) {
      replaceByPlainLoop(loop);
      hasChanged = true;
    }
  return hasChanged;
}

namespace {
struct NormalizeLoopsPass
    : tile::impl::NormalizeLoopsPassBase<NormalizeLoopsPass> {
  void runOnOperation() override {
    if (failed(requireProgress(getOperation(), Progress::Simt)))
      return signalPassFailure();
    bool hasChanged = false;
    for (SimtOp simt : collect<SimtOp>(getOperation()))
      hasChanged |= normalizeLoops(simt);
    if (!hasChanged)
      markAllAnalysesPreserved();
  }
};
} // namespace
