//===- ImplicitBarriers.cpp - The barriers that SIMT code implies ---------===//

#include "ImplicitBarriers.h"

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Transforms/Utils/Predication.h"
#include "Tile/Transforms/Utils/Recompute.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

/// Whether the threads that reach a loop or a branch take one path through it.
static bool hasCommonPath(Operation *op, const UniformityAnalysis &analysis) {
  if (!analysis.getControl(op))
    return !analysis.get(op);
  auto isUniform = [&](Value value) { return !analysis.get(value); };
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return isUniform(loop.getConditionOp().getCondition());
  return !isBlockWide(op) && llvm::all_of(op->getOperands(), isUniform);
}

namespace {
struct TileAccess {
  Operation *op;
  Access access;
  /// Whether all threads store, each at the element that its indices give.
  bool isStoreOfAll;
};
using TileAccesses = SmallVector<TileAccess>;

class BarrierInserter {
public:
  /// "All threads" are those that run `scope`.
  BarrierInserter(const UniformityAnalysis &analysis, Block &scope)
      : analysis(analysis), scope(scope) {}

  /// All threads run `block`. `pending` has the accesses since the last
  /// barrier, before the block and then after it.
  void visit(Block &block, TileAccesses &pending) const {
    for (Operation &op : block) {
      if (isBlockWide(&op)) {
        pending.clear();
        continue;
      }
      TileAccesses accesses = listAccesses(&op);
      if (hasHazard(pending, accesses, /*loop=*/nullptr)) {
        tile::Builder b(&op);
        SyncThreadsOp::create(b);
        pending.clear();
      }
      if (op.getNumRegions() == 0 || !hasCommonPath(&op, analysis))
        llvm::append_range(pending, accesses);
      else if (isa<scf::IfOp>(op))
        visitBranch(&op, pending);
      else
        visitLoop(&op, accesses, pending);
    }
  }

private:
  void visitBranch(Operation *branch, TileAccesses &pending) const {
    for (Region &region : branch->getRegions())
      for (Block &block : region) {
        TileAccesses last;
        visit(block, last);
        llvm::append_range(pending, last);
      }
  }

  void visitLoop(Operation *loop, const TileAccesses &accesses,
                 TileAccesses &pending) const {
    TileAccesses last;
    // An `scf.while` ends after its first region.
    for (Region &region : loop->getRegions().drop_back()) {
      visit(region.front(), last);
      llvm::append_range(pending, last);
    }
    Block &body = loop->getRegions().back().front();
    visit(body, last);
    if (!hasHazard(last, accesses, loop)) {
      llvm::append_range(pending, last);
      return;
    }
    auto b = body.mightHaveTerminator() ? OpBuilder::atBlockTerminator(&body)
                                        : OpBuilder::atBlockEnd(&body);
    SyncThreadsOp::create(b, loop->getLoc());
  }

  bool isReachedByAll(Operation *op) const {
    return op->getBlock() == &scope ||
           (hasCommonPath(op->getParentOp(), analysis) &&
            isReachedByAll(op->getParentOp()));
  }

  /// The accesses that single threads make in `root`.
  TileAccesses listAccesses(Operation *root) const {
    TileAccesses found;
    root->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (isBlockWide(op))
        return WalkResult::skip();
      if (isElementAccess(op) &&
          isa<SharedType, FragmentType>(getArrayType(op)))
        found.push_back({op,
                         {Memory::of(getArrayOperand(op).get()),
                          !isa<LoadOp>(op), Proxy::Generic},
                         isa<StoreOp>(op) && isReachedByAll(op)});
      return WalkResult::advance();
    });
    return found;
  }

  /// With `loop`, the later access lies in a later iteration of it.
  static bool isHazard(const TileAccess &earlier, const TileAccess &later,
                       Operation *loop) {
    if (!conflicts(earlier.access, later.access) || earlier.op == later.op ||
        (isa<AtomicOp>(earlier.op) && isa<AtomicOp>(later.op)))
      return false;
    // If all threads store at an index, it is a different one for each, or they
    // race anyway. So an access at that index stays in its thread.
    return !(earlier.isStoreOfAll || later.isStoreOfAll) ||
           !isSameElement(earlier.op, later.op, loop);
  }

  static bool hasHazard(const TileAccesses &earlier, const TileAccesses &later,
                        Operation *loop) {
    return llvm::any_of(later, [&](const TileAccess &second) {
      return llvm::any_of(earlier, [&](const TileAccess &first) {
        return isHazard(first, second, loop);
      });
    });
  }

  const UniformityAnalysis &analysis;
  Block &scope;
};
} // namespace

void tile::insertImplicitBarriers(SimtOp simt,
                                  const UniformityAnalysis &analysis) {
  TileAccesses pending;
  BarrierInserter(analysis, *simt.getBody()).visit(*simt.getBody(), pending);
}

/// `threads` run `block`.
static void visitSelections(SimtOp simt, Block &block,
                            const llvm::BitVector &threads,
                            const UniformityAnalysis &analysis) {
  auto isUniform = [&](Value value) { return !analysis.get(value); };
  for (Operation &op : block) {
    // The barrier makes the block enter the branch, where such a store is made
    // once.
    if (isa<StoreOp>(op) && !isOnLocal(&op) && !threads.all() &&
        llvm::all_of(op.getOperands(), isUniform)) {
      tile::Builder b(&op);
      SyncThreadsOp::create(b);
    }
    if (op.getNumRegions() == 0 || isBlockWide(&op))
      continue;
    if (hasCommonPath(&op, analysis)) {
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          visitSelections(simt, inner, threads, analysis);
      continue;
    }
    auto branch = dyn_cast<scf::IfOp>(op);
    std::optional<llvm::BitVector> selected =
        branch ? findSelectedThreads(simt, branch.getCondition())
               : std::nullopt;
    if (!selected)
      continue;
    for (Region &side : branch->getRegions()) {
      llvm::BitVector own = *selected;
      own &= threads;
      selected->flip();
      if (side.empty() || own.count() < 2)
        continue;
      TileAccesses pending;
      BarrierInserter(analysis, side.front()).visit(side.front(), pending);
      visitSelections(simt, side.front(), own, analysis);
    }
  }
}

void tile::insertBarriersInBranches(SimtOp simt) {
  if (!simt.getThread().use_empty())
    visitSelections(simt, *simt.getBody(),
                    llvm::BitVector(countThreads(simt), true),
                    UniformityAnalysis(simt));
}
