//===- SelectRoles.cpp - Branches on the thread that are roles ------------===//

#include "Tile/Dialect/Internals.h"
#include "Tile/Hardware/Chip.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Predication.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SELECTROLESPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;
using llvm::BitVector;

static bool holds(Region &region, function_ref<bool(Operation *)> test) {
  return region
      .walk([&](Operation *op) { return WalkResult(failure(test(op))); })
      .wasInterrupted();
}

/// The two sides of an `and`, which may be spelled as a select.
static std::optional<std::pair<Value, Value>>
matchConjunction(Value condition) {
  Operation *op = condition.getDefiningOp();
  if (isa_and_present<arith::AndIOp>(op) ||
      (isa_and_present<arith::SelectOp>(op) &&
       matchPattern(op->getOperand(2), m_Zero())))
    return std::pair(op->getOperand(0), op->getOperand(1));
  return std::nullopt;
}

namespace {
class RoleSelector {
public:
  explicit RoleSelector(SimtOp simt) : simt(simt), analysis(simt) {}

  LogicalResult run() {
    visit(simt.getRegion(), BitVector(countThreads(simt), true));
    bool hasRoles = needsRoles();
    if (hasRoles) {
      simt->getParentOfType<LaunchOp>().setManual(true);
      auto roles =
          llvm::filter_to_vector<0>(selections, [&](const Selection &each) {
            return !staysInOuterRole(each.branch);
          });
      llvm::for_each(roles, makeRoles);
    }
    return lowerGroups(hasRoles || simt->getParentOfType<RolesOp>());
  }

private:
  /// A branch on the thread's number, and the threads of its two sides.
  struct Selection {
    scf::IfOp branch;
    std::array<BitVector, 2> threads;
  };

  void visit(Region &region, const BitVector &threads) {
    for (Operation &op : region.getOps()) {
      if (auto group = dyn_cast<SyncGroupOp>(op))
        groups.emplace_back(group, threads.count());
      if (auto branch = dyn_cast<scf::IfOp>(op);
          branch && select(branch, threads))
        continue;
      BitVector own = threads;
      if (auto role = dyn_cast<OnThreadsOp>(op)) {
        auto [first, end] = role.getThreadRange();
        own.reset(0, first).reset(end, own.size());
      }
      for (Region &inner : op.getRegions())
        visit(inner, own);
    }
  }

  bool select(scf::IfOp branch, const BitVector &threads) {
    if (!analysis.get(branch.getCondition()) ||
        llvm::none_of(branch->getRegions(),
                      [](Region &side) { return holds(side, isBlockWide); }))
      return false;
    std::optional<BitVector> selected =
        findSelectedThreads(simt, branch.getCondition());
    if (!selected) {
      splitConjunction(branch);
      selected = findSelectedThreads(simt, branch.getCondition());
    }
    if (!selected)
      return false;
    Selection selection{branch, {threads, threads}};
    selection.threads[0] &= *selected;
    selection.threads[1].reset(*selected);
    for (auto [side, own] :
         llvm::zip_equal(branch->getRegions(), selection.threads))
      visit(side, own);
    selections.push_back(selection);
    return true;
  }

  /// Gives each side of an `and` its own branch, since one may select threads.
  static void splitConjunction(scf::IfOp branch) {
    while (auto sides = matchConjunction(branch.getCondition())) {
      if (branch.elseBlock())
        return;
      branch.getConditionMutable().assign(sides->first);
      guard(llvm::to_vector(llvm::make_pointer_range(
                branch.thenBlock()->without_terminator())),
            sides->second);
    }
  }

  bool needsRoles() const {
    if (simt->getParentOfType<RolesOp>())
      return false;
    auto namesRoles = llvm::IsaPred<OnThreadsOp, RegisterBudgetOp>;
    if (holds(simt->getRegion(0), namesRoles) ||
        !llvm::all_of(groups, isOrdinary))
      return true;
    // One side can run before another, unless it waits for that one.
    SmallVector<BitVector> busy;
    SmallVector<BitVector> waiting;
    for (const Selection &selection : selections)
      for (auto [side, own] :
           llvm::zip_equal(selection.branch->getRegions(), selection.threads))
        if (holds(side, isBlockWide) && own.any()) {
          bool isWhole = isWholeWarps(selection.branch, own);
          if (isWhole && holds(side, llvm::IsaPred<AwaitPhaseOp>))
            waiting.push_back(own);
          // A part of a warp cannot be a role, so it counts only where it
          // would come too late.
          if (isWhole || !waiting.empty())
            busy.push_back(own);
        }
    return llvm::any_of(waiting, [&](const BitVector &waiter) {
      return llvm::any_of(
          busy, [&](const BitVector &other) { return other.test(waiter); });
    });
  }

  static bool isWholeWarps(Operation *op, const BitVector &threads) {
    if (threads.none())
      return true;
    auto [first, end] = getFirstRange(threads);
    int64_t warpSize = getChip(op).warpSize;
    return end - first == threads.count() && first % warpSize == 0 &&
           end % warpSize == 0;
  }

  /// A side that runs tile ops with all its threads cannot be divided further,
  /// so a branch in it that waits for nothing is predicated.
  bool staysInOuterRole(scf::IfOp branch) const {
    auto isSelection = [&](Operation *op) {
      return llvm::any_of(
          selections, [&](const Selection &each) { return each.branch == op; });
    };
    if (!collect<AwaitPhaseOp>(branch).empty() ||
        !collect<SyncGroupOp>(branch).empty())
      return false;
    auto findTileOp = [&](Operation *op) {
      return isSelection(op)
                 ? WalkResult::skip()
                 : WalkResult(failure(isBlockWide(op) &&
                                      !op->hasTrait<Manual>() &&
                                      !isa<SyncGroupOp, FragmentOp>(op)));
    };
    for (Region *side = branch->getParentRegion(); side->getParentOp() != simt;
         side = side->getParentRegion())
      if ((isSelection(side->getParentOp()) ||
           isa<OnThreadsOp>(side->getParentOp())) &&
          side->walk<WalkOrder::PreOrder>(findTileOp).wasInterrupted())
        return true;
    return false;
  }

  static void makeRoles(const Selection &selection) {
    scf::IfOp branch = selection.branch;
    for (auto [side, own] :
         llvm::zip_equal(branch->getRegions(), selection.threads))
      if (branch.getNumResults() != 0 ||
          (!side.empty() && !isWholeWarps(branch, own)))
        return;
    tile::Builder b(branch);
    for (auto [side, own] :
         llvm::zip_equal(branch->getRegions(), selection.threads)) {
      if (side.empty() || own.none())
        continue;
      auto [first, end] = getFirstRange(own);
      side.front().getTerminator()->erase();
      OnThreadsOp::create(b, first, end).getRegion().takeBody(side);
    }
    branch.erase();
  }

  /// Whether all the threads that the barrier waits for reach this very op.
  static bool isOrdinary(std::pair<SyncGroupOp, int64_t> group) {
    return !group.first.getArrive() && group.first.getThreads() <= group.second;
  }

  /// With roles, an author's ids follow those that the compiler uses.
  LogicalResult lowerGroups(bool hasRoles) {
    SetVector<int64_t> ids;
    for (SyncGroupOp op : collect<SyncGroupOp>(simt)) {
      tile::Builder b(op);
      std::optional<int64_t> id = getConstantIntValue(op.getId());
      auto *group =
          llvm::find_if(groups, [&](auto each) { return each.first == op; });
      if (!(hasRoles && id) && isOrdinary(*group)) {
        IRRewriter(b).replaceOpWithNewOp<SyncThreadsOp>(op);
        continue;
      }
      if (!id)
        return op.emitOpError("waits for threads of another branch, so its id "
                              "must be a constant");
      if (op.getThreads() % getChip(op).warpSize != 0 ||
          !getChip(op).registerExchange)
        return op.emitOpError("waits for threads of another branch, which "
                              "needs whole warps and a chip with roles; found ")
               << op.getThreads() << " threads on " << getChip(op).name;
      ids.insert(*id);
      if (std::ssize(ids) > kMaxGroupBarriers)
        return op.emitOpError(
                   "needs one id too many; a kernel with roles may use ")
               << kMaxGroupBarriers;
      op.getIdMutable().assign(
          b.index(1 + kMaxRoles + (llvm::find(ids, *id) - ids.begin())));
    }
    return success();
  }

  SimtOp simt;
  UniformityAnalysis analysis;
  /// Inner ones come first.
  SmallVector<Selection> selections;
  /// The named barriers, and how many threads reach each.
  SmallVector<std::pair<SyncGroupOp, int64_t>> groups;
};

struct SelectRolesPass : tile::impl::SelectRolesPassBase<SelectRolesPass> {
  void runOnOperation() override {
    if (failed(requireProgress(getOperation(), Progress::Simt)))
      return signalPassFailure();
    bool hasChanged = false;
    for (SimtOp simt : collect<SimtOp>(getOperation())) {
      if (simt.getThread().use_empty() && collect<SyncGroupOp>(simt).empty())
        continue;
      if (failed(RoleSelector(simt).run()))
        return signalPassFailure();
      hasChanged = true;
    }
    if (!hasChanged)
      markAllAnalysesPreserved();
  }
};
} // namespace
