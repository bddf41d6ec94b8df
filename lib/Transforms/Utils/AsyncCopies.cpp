//===- AsyncCopies.cpp - Copies that the author awaits --------------------===//

#include "Tile/Transforms/Utils/AsyncCopies.h"
#include "Tile/Analysis/DirectCopies.h"
#include "Tile/Analysis/Uniformity.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Utils/Copies.h"
#include "Tile/Transforms/Utils/Prerequisites.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::isAsyncCopy(Operation *op) {
  auto copy = dyn_cast<CopyOp>(op);
  return copy ? copy.getAsync() : op->hasAttr(kAsyncAttr);
}

void tile::finishCopiesAtOnce(LaunchOp launch) {
  launch.walk([](Operation *op) {
    op->removeAttr(kAsyncAttr);
    if (auto copy = dyn_cast<CopyOp>(op))
      copy.setAsync(false);
    if (isa<CommitCopiesOp, AwaitCopiesOp>(op))
      op->erase();
  });
}

/// A copy, commit or wait that only some threads make, or that differs by
/// thread.
static Operation *findPerThreadStep(LaunchOp launch) {
  DenseMap<Operation *, std::unique_ptr<UniformityAnalysis>> analyses;
  for (Operation *op : collect<Operation *>(launch)) {
    if (!isa<CommitCopiesOp, AwaitCopiesOp>(op) && !isAsyncCopy(op))
      continue;
    if (op->getParentOfType<ParallelOp>())
      return op;
    Operation *code = findThreadCode(op);
    if (!code)
      continue;
    std::unique_ptr<UniformityAnalysis> &analysis = analyses[code];
    if (!analysis)
      analysis = std::make_unique<UniformityAnalysis>(code);
    if (analysis->get(op) || !collect<ThreadReturnOp>(code).empty())
      return op;
  }
  return nullptr;
}

void tile::finishCopiesUnlessAwaitable(LaunchOp launch) {
  const Chip &chip = getChip(launch);
  bool hasGroups = chip.asyncCopy && !chip.asyncCopy->fillsByWarps;
  // In a manual launch, an arrival at an mbarrier would not wait for the
  // copies.
  if (!hasGroups || launch.getManual() ||
      collect<AwaitCopiesOp>(launch).empty() ||
      llvm::none_of(collect<Operation *>(launch), isAsyncCopy))
    return finishCopiesAtOnce(launch);
  if (Operation *step = findPerThreadStep(launch)) {
    remarkMissed(step->getLoc(), topic::kPrefetch,
                 "the kernel's copies are not asynchronous, because the whole "
                 "block does not run this together");
    finishCopiesAtOnce(launch);
  }
}

/// `tiles` are those in flight before `block`, and then after it.
static void bindWaits(Block &block, SetVector<Value> &tiles,
                      bool mayLackCommit) {
  for (Operation &op : block) {
    if (isAsyncCopy(&op)) {
      tiles.insert(
          (*cast<ParallelOp>(op).getOps<StoreOp>().begin()).getArray());
    } else if (auto await = dyn_cast<AwaitCopiesOp>(op)) {
      await.getFilledMutable().assign(tiles.getArrayRef());
      // A copy that has not been committed is in no group.
      if (await.getPending() == 0 && !mayLackCommit)
        tiles.clear();
    } else if (!isa<ParallelOp>(op)) {
      // Any region may be skipped, and those of a loop may follow one another.
      for (size_t known = SIZE_MAX; known != tiles.size();) {
        known = tiles.size();
        for (Region &region : op.getRegions())
          for (Block &inner : region) {
            SetVector<Value> after = tiles;
            bindWaits(inner, after, mayLackCommit);
            tiles.insert_range(after);
          }
      }
    }
  }
}

void tile::selectAsyncCopies(LaunchOp launch) {
  finishCopiesUnlessAwaitable(launch);
  bool isAnyLeft = false;
  bool mayLackCommit = false;
  for (Operation *op :
       llvm::filter_to_vector(collect<Operation *>(launch), isAsyncCopy)) {
    ParallelOp loop =
        isa<CopyOp>(op) ? expandWithLayout(op) : cast<ParallelOp>(op);
    if (std::string obstacle = DirectCopy::findObstacle(loop);
        !obstacle.empty()) {
      remarkMissed(loop.getLoc(), topic::kPrefetch,
                   "copy is not asynchronous, because " + obstacle);
      loop->removeAttr(kAsyncAttr);
      continue;
    }
    isAnyLeft = true;
    Operation *next = loop->getNextNode();
    while (next && isInert(next))
      next = next->getNextNode();
    mayLackCommit |= !isa_and_present<CommitCopiesOp>(next);
    DirectCopy::match(loop)->store.getArray().getDefiningOp()->moveBefore(
        &launch.getBody()->front());
  }
  if (!isAnyLeft)
    return finishCopiesAtOnce(launch);
  SetVector<Value> inFlight;
  bindWaits(*launch.getBody(), inFlight, mayLackCommit);
  if (inFlight.empty())
    return;
  // This wait keeps other tiles out of the bytes that are still being written.
  Builder b(launch.getLoc(), launch.getBody(), launch.getBody()->end());
  CommitCopiesOp::create(b);
  AwaitCopiesOp::create(b, 0, inFlight.getArrayRef());
}
