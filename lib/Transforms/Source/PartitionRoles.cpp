//===- PartitionRoles.cpp - Warp specialization written in place ----------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/Uniformity.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Allocations.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"

#include <set>

namespace mlir::tile {
#define GEN_PASS_DEF_PARTITIONROLESPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

using ThreadRange = std::pair<int64_t, int64_t>;

/// Whether one role runs `op` on behalf of all. Waits and arrivals are not such
/// ops: each role runs its own.
static bool isTileOp(Operation *op) {
  return isBlockWide(op) && !op->hasTrait<Manual>() &&
         !isa<SyncThreadsOp, SyncGroupOp, FragmentOp>(op);
}

static SetVector<Value> listFragments(Operation *op) {
  SetVector<Value> fragments;
  for (const Access &access : getAccesses(op))
    if (access.memory.isFragment())
      fragments.insert(access.memory.root);
  return fragments;
}

/// Whether another role could notice that `op` has run.
static bool isVisibleToOtherRoles(Operation *op) {
  return llvm::any_of(getAccesses(op), [](const Access &access) {
    Value root = access.memory.root;
    return !root || !isa<FragmentType, LocalType>(root.getType());
  });
}

/// Each role has local arrays of its own, so only one would see the store.
static LogicalResult checkWritesNoOuterLocal(Operation *op) {
  for (StoreOp store : collect<StoreOp>(op)) {
    Value array = Memory::of(store.getArray()).root;
    if (isOnLocal(store) && !op->isAncestor(array.getDefiningOp()))
      return emitError(op->getLoc())
             << "this writes " << describeArray(array, "a local array")
             << ", so put it under a T.ws or 'tile.on_threads'";
  }
  return success();
}

/// Moves the fragments and their views into `simt`, so that each role's copy of
/// it has its own.
static LogicalResult sinkFragments(SimtOp simt) {
  Block::iterator top = simt.getBody()->begin();
  for (Operation &op :
       llvm::make_early_inc_range(llvm::drop_end(*simt->getBlock()))) {
    if (llvm::any_of(op.getResultTypes(), llvm::IsaPred<FragmentType>))
      op.moveBefore(simt.getBody(), top);
    else if (!isa<SharedOp, MbarriersOp>(op) && !isMemoryEffectFree(&op))
      return op.emitOpError("must be inside the 'tile.simt' that has roles; "
                            "only allocations and arithmetic come before it");
  }
  return success();
}

namespace {
struct Role {
  ThreadRange threads;
  std::optional<int64_t> registers;
};

class Partitioner {
public:
  explicit Partitioner(SimtOp simt)
      : simt(simt), launch(cast<LaunchOp>(simt->getParentOp())),
        selections(collect<OnThreadsOp>(simt)) {}

  LogicalResult run();

private:
  void findRoles();
  bool isOneRole(OnThreadsOp selection) const;
  LogicalResult findCommonOps();
  void findOwners();
  ThreadRange findRunner(Operation *op) const;
  void project(const Role &role, IRMapping &copies);
  LogicalResult takeBudget(Role &role, SimtOp code);
  LogicalResult takeFragments(SimtOp code, const IRMapping &copies);
  LogicalResult setBudgets(RolesOp op);

  SimtOp simt;
  LaunchOp launch;
  SmallVector<OnThreadsOp> selections;
  SmallVector<Role> roles;
  /// The tile ops and barriers outside any `tile.on_threads`.
  SmallVector<Operation *> tileOps;
  SmallVector<Operation *> barriers;
  /// The statements there that all threads reach, and in which some write
  /// shared memory.
  SetVector<Operation *> sharedWrites;
  DenseMap<Value, ThreadRange> owners;
  DenseSet<Value> takenFragments;
};
} // namespace

void Partitioner::findRoles() {
  std::set<int64_t> cuts = {0, launch.getThreads()};
  for (OnThreadsOp selection : selections) {
    auto [first, end] = selection.getThreadRange();
    cuts.insert({first, end});
  }
  for (auto [first, end] : llvm::zip(cuts, llvm::drop_begin(cuts)))
    roles.push_back({{first, end}, std::nullopt});
}

bool Partitioner::isOneRole(OnThreadsOp selection) const {
  return llvm::any_of(roles, [&](const Role &role) {
    return role.threads == selection.getThreadRange();
  });
}

LogicalResult Partitioner::findCommonOps() {
  UniformityAnalysis analysis(simt);
  auto visit = [&](Operation *op) -> WalkResult {
    if (auto selection = dyn_cast<OnThreadsOp>(op))
      return isOneRole(selection) ? WalkResult::skip() : WalkResult::advance();
    if (auto selection = op->getParentOfType<OnThreadsOp>();
        selection && (isTileOp(op) || isa<SyncThreadsOp>(op)))
      return emitError(selection.getLoc())
             << "another T.ws or branch has only some of these threads, but "
                "two "
                "that hold tile ops must have the same threads, or none in "
                "common";
    if (isa<CountThreadsOp>(op))
      return op->emitOpError("cannot count the threads of several roles");
    if (isa<SharedOp, MbarriersOp>(op))
      return reportMissingPass(op, "tile-specialize");
    if (isTileOp(op) ||
        (isa<StoreOp>(op) && !isOnLocal(op) && !analysis.get(op))) {
      tileOps.push_back(op);
      return failed(checkWritesNoOuterLocal(op)) ? WalkResult::interrupt()
                                                 : WalkResult::skip();
    }
    if (isa<SyncThreadsOp>(op))
      barriers.push_back(op);
    if (isa<StoreOp, AtomicOp>(op) && isa<FragmentType>(getArrayType(op)))
      return emitError(op->getLoc())
             << "in a kernel with roles, put this store under a T.ws or "
                "'tile.on_threads'";
    if (isa<StoreOp, AtomicOp>(op) && isa<SharedType>(getArrayType(op))) {
      while (analysis.getControl(op))
        op = op->getParentOp();
      if (llvm::none_of(collect<Operation *>(op), isBlockWide))
        sharedWrites.insert(op);
    }
    return WalkResult::advance();
  };
  return failure(
      simt.getBody()->walk<WalkOrder::PreOrder>(visit).wasInterrupted());
}

ThreadRange Partitioner::findRunner(Operation *op) const {
  for (Value fragment : listFragments(op))
    if (auto owner = owners.find(fragment); owner != owners.end())
      return owner->second;
  return roles.front().threads;
}

void Partitioner::findOwners() {
  for (OnThreadsOp selection : selections)
    if (isOneRole(selection))
      for (Value fragment : listFragments(selection))
        owners[fragment] = selection.getThreadRange();
  // Fragments that an op uses together have one owner.
  auto isOwned = [&](Value fragment) { return owners.contains(fragment); };
  for (size_t known = 0; known != owners.size();) {
    known = owners.size();
    for (Operation *op : tileOps)
      if (SetVector<Value> used = listFragments(op);
          llvm::any_of(used, isOwned))
        for (Value fragment : used)
          owners.try_emplace(fragment, findRunner(op));
  }
}

static void meetAround(Operation *op) {
  tile::Builder b(op);
  SyncRolesOp::create(b);
  b.setInsertionPointAfter(op);
  SyncRolesOp::create(b);
}

/// Takes out of a role's copy of the code what other roles run.
void Partitioner::project(const Role &role, IRMapping &copies) {
  for (Operation *op : sharedWrites)
    meetAround(copies.lookup(op));
  for (Operation *op : tileOps) {
    Operation *copy = copies.lookup(op);
    if (isVisibleToOtherRoles(op))
      meetAround(copy);
    if (findRunner(op) != role.threads)
      copy->erase();
  }
  IRRewriter rewriter(simt.getContext());
  for (Operation *barrier : barriers) {
    rewriter.setInsertionPoint(copies.lookup(barrier));
    rewriter.replaceOpWithNewOp<SyncRolesOp>(copies.lookup(barrier));
  }
  for (OnThreadsOp selection : selections) {
    auto copy = cast<OnThreadsOp>(copies.lookup(selection.getOperation()));
    auto [first, end] = selection.getThreadRange();
    if (first <= role.threads.first && role.threads.second <= end)
      rewriter.inlineBlockBefore(copy.getBody(), copy);
    copy.erase();
  }
}

LogicalResult Partitioner::takeBudget(Role &role, SimtOp code) {
  for (RegisterBudgetOp budget : collect<RegisterBudgetOp>(code)) {
    int64_t registers = budget.getRegistersAttr().getInt();
    if (role.registers && role.registers != registers)
      return emitError(budget.getLoc())
             << "this role has " << *role.registers << " registers already";
    role.registers = registers;
    budget.erase();
  }
  return success();
}

/// Moves the fragments that a role's `code` uses to the top of the role.
LogicalResult Partitioner::takeFragments(SimtOp code, const IRMapping &copies) {
  // What is left of other roles' work does not count as a use.
  code.getBody()->walk<WalkOrder::PostOrder, ReverseIterator>(
      [](Operation *op) {
        if (isOpTriviallyDead(op))
          op->erase();
      });
  DenseSet<Value> used;
  for (FragmentOp fragment : collect<FragmentOp>(code)) {
    fragment->moveBefore(code);
    used.insert(fragment);
  }
  for (Value fragment : collect<FragmentOp>(simt))
    if (used.contains(copies.lookup(fragment)) &&
        !takenFragments.insert(fragment).second)
      return emitError(fragment.getLoc())
             << "two roles use the fragment "
             << describeArray(fragment, "that is allocated here")
             << "; give each one of its own";
  return success();
}

LogicalResult Partitioner::setBudgets(RolesOp op) {
  SmallVector<int64_t> registers;
  const Role *unset = nullptr;
  for (const Role &role : roles) {
    if (role.registers)
      registers.push_back(*role.registers);
    else if (!unset)
      unset = &role;
  }
  if (unset && !registers.empty())
    return emitError(launch.getLoc())
           << "if one role sets its registers, with T.set_max_nreg or "
              "'tile.register_budget', then each must, but threads "
           << unset->threads.first << " to " << unset->threads.second - 1
           << " do not";
  if (!unset)
    op.setRegisters(ArrayRef(registers));
  return success();
}

/// A role numbers its threads from 0, but the author's code numbers them within
/// the block.
static void renumberThreads(SimtOp code, int64_t first) {
  if (first == 0 || code.getThread().use_empty())
    return;
  auto b = OpBuilder::atBlockBegin(code.getBody());
  Value offset = arith::ConstantIndexOp::create(b, code.getLoc(), first);
  auto inBlock =
      arith::AddIOp::create(b, code.getLoc(), code.getThread(), offset);
  code.getThread().replaceAllUsesExcept(inBlock, inBlock);
}

/// A layout for the whole block says nothing of a role's threads.
static void dropForeignLayouts(Region &role, int64_t threads) {
  role.walk([&](Operation *op) {
    FragmentLayoutAttr layout;
    if (auto loop = dyn_cast<ParallelOp>(op))
      layout = loop.getLayoutAttr();
    else if (auto fragment = dyn_cast<FragmentOp>(op))
      layout = fragment.getType().getLayout();
    if (layout && layout.getValue().getThreadCount() != threads)
      dropLayout(op);
  });
}

LogicalResult Partitioner::run() {
  findRoles();
  if (failed(sinkFragments(simt)) || failed(findCommonOps()))
    return failure();
  findOwners();

  tile::Builder b(simt);
  auto op = RolesOp::create(b, TypeRange(), ValueRange(),
                            ArrayRef<NamedAttribute>(), roles.size());
  op.setThreads(llvm::map_to_vector(roles, [](const Role &role) {
    return role.threads.second - role.threads.first;
  }));
  for (auto [role, region] : llvm::zip_equal(roles, op.getRoles())) {
    b.createBlock(&region);
    IRMapping copies;
    auto code = cast<SimtOp>(b.clone(*simt, copies));
    project(role, copies);
    if (failed(takeBudget(role, code)) || failed(takeFragments(code, copies)))
      return failure();
    renumberThreads(code, role.threads.first);
    dropForeignLayouts(region, role.threads.second - role.threads.first);
  }
  simt.erase();
  launch.setStaticThreads(op.getThreads().front());
  return setBudgets(op);
}

namespace {
struct PartitionRolesPass
    : tile::impl::PartitionRolesPassBase<PartitionRolesPass> {
  void runOnOperation() override {
    if (failed(requireProgress(getOperation(), Progress::Simt)))
      return signalPassFailure();
    bool hasChanged = false;
    for (SimtOp simt : collect<SimtOp>(getOperation())) {
      if (collect<OnThreadsOp>(simt).empty())
        continue;
      if (failed(Partitioner(simt).run()))
        return signalPassFailure();
      hasChanged = true;
    }
    if (auto left = collect<RegisterBudgetOp>(getOperation()); !left.empty()) {
      emitError(left.front().getLoc())
          << "registers pass between roles, so this needs a T.ws or "
             "'tile.on_threads'";
      return signalPassFailure();
    }
    if (!hasChanged)
      markAllAnalysesPreserved();
  }
};
} // namespace
