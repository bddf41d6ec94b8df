//===- PrivatizeLocals.cpp - Scratch arrays for each iteration ------------===//

#include "Locals.h"
#include "Tile/Analysis/Evaluator.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/BitVector.h"

namespace mlir::tile {
#define GEN_PASS_DEF_PRIVATIZELOCALSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {
/// Looks for a load of an array that may see what another iteration of a loop
/// has stored. It follows the program element by element, and so through each
/// iteration of the short loops that fill the array.
class CarrySearch {
public:
  CarrySearch(LocalOp array, Operation *loop)
      : array(array), loop(loop), size(array.getType().getNumElements()) {
    for (Operation *op : array->getUsers())
      while (op && relevant.insert(op).second)
        op = op->getParentOp();
  }

  bool isCarried() {
    Stale stale(size);
    follow(*array->getBlock(), stale);
    return isFound;
  }

private:
  /// The elements that may hold what another iteration has stored.
  using Stale = llvm::BitVector;

  void follow(Block &block, Stale &stale) {
    for (Operation &op : block)
      if (!isFound && relevant.contains(&op))
        follow(&op, stale);
  }

  void followRegions(Operation *op, Stale &stale) {
    for (Region &region : op->getRegions())
      for (Block &block : region)
        follow(block, stale);
  }

  void follow(Operation *op, Stale &stale) {
    if (auto load = dyn_cast<LoadOp>(op)) {
      std::optional<int64_t> at = evaluator.getInteger(load.getIndices()[0]);
      isFound = at ? isInside(*at) && stale[*at] : stale.any();
    } else if (auto store = dyn_cast<StoreOp>(op)) {
      std::optional<int64_t> at = evaluator.getInteger(store.getIndices()[0]);
      if (at && isInside(*at))
        stale.reset(*at);
    } else if (op == loop) {
      followRegions(op, stale.set());
      stale.set();
    } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
      Stale otherwise = stale;
      follow(*branch.thenBlock(), stale);
      if (Block *block = branch.elseBlock())
        follow(*block, otherwise);
      stale |= otherwise;
    } else if (!followEachIteration(op, stale)) {
      followAnyIterations(op, stale);
    }
  }

  /// Fails unless `op` is a short loop whose counter picks elements.
  bool followEachIteration(Operation *op, Stale &stale) {
    if (!isa<scf::ForOp, PipelinedOp>(op))
      return false;
    // Both loop ops have their bounds and step as their first operands.
    std::optional<int64_t> first = evaluator.getInteger(op->getOperand(0));
    std::optional<int64_t> end = evaluator.getInteger(op->getOperand(1));
    std::optional<int64_t> step = evaluator.getInteger(op->getOperand(2));
    Value counter = op->getRegion(0).getArgument(0);
    if (!first || !end || !step || *step <= 0 || !llvm::isInt<32>(*first) ||
        !llvm::isInt<32>(*end) || !llvm::isInt<32>(*step) ||
        *end - *first > *step * size || !counter.getType().isIndex() ||
        !picksElements(counter))
      return false;
    Evaluator outside = evaluator;
    for (int64_t number = *first; number < *end; number += *step) {
      evaluator.bind(counter, number);
      followRegions(op, stale);
    }
    evaluator = std::move(outside);
    return true;
  }

  /// For regions that may run any number of times, or not at all.
  void followAnyIterations(Operation *op, Stale &stale) {
    Stale after = stale;
    followRegions(op, after);
    after |= stale;
    if (after == stale)
      return;
    stale = after;
    followRegions(op, after);
  }

  /// Whether an index of the array is computed from `counter`.
  bool picksElements(Value counter) {
    SetVector<Value> derived;
    derived.insert(counter);
    for (size_t next = 0; next < derived.size(); ++next)
      for (OpOperand &use : derived[next].getUses()) {
        Operation *user = use.getOwner();
        if (user->getNumRegions() == 0 && relevant.contains(user) &&
            user->getOperands().back() == use.get())
          return true;
        derived.insert_range(user->getResults());
      }
    return false;
  }

  bool isInside(int64_t position) const {
    return position >= 0 && position < size;
  }

  LocalOp array;
  Operation *loop;
  int64_t size;
  /// The accesses of the array, and the ops round them.
  DenseSet<Operation *> relevant;
  Evaluator evaluator;
  bool isFound = false;
};
} // namespace

static void privatize(LocalOp array, Operation *loop) {
  auto b = OpBuilder::atBlockBegin(&loop->getRegion(0).front());
  array.getArray().replaceUsesWithIf(
      b.clone(*array)->getResult(0),
      [&](OpOperand &use) { return loop->isAncestor(use.getOwner()); });
}

namespace {
struct PrivatizeLocalsPass
    : tile::impl::PrivatizeLocalsPassBase<PrivatizeLocalsPass> {
  void runOnOperation() override {
    if (failed(requireFlatLocals(getOperation())))
      return signalPassFailure();
    bool hasChanged = false;
    for (Operation *loop : collect<Operation *>(getOperation())) {
      if (!isa<ParallelOp, PipelinedOp>(loop) ||
          !loop->getParentOfType<SimtOp>())
        continue;
      for (Value written : findWrittenLocals(loop))
        if (auto array = written.getDefiningOp<LocalOp>();
            !CarrySearch(array, loop).isCarried()) {
          privatize(array, loop);
          hasChanged = true;
        }
    }
    if (!hasChanged)
      markAllAnalysesPreserved();
  }
};
} // namespace
