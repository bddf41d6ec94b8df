//===- Synchronize.cpp - Insert barriers and proxy fences -----------------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Names.h"
#include "Tile/Analysis/Ownership.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Assert.h"
#include "Tile/Support/Debug.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/AsyncCopies.h"
#include "Tile/Transforms/Utils/Copies.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SYNCHRONIZEPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

#define DEBUG_TYPE "tile-synchronize"

TILE_STATISTIC(numBarriers, "Barriers of a block or a role");
TILE_STATISTIC(numWarpBarriers, "Barriers of a warp");
TILE_STATISTIC(numFences, "Proxy fences");

/// Which thread of `statement` makes `access`, if that follows from the
/// element.
static std::optional<Ownership> findOwnership(Operation *statement,
                                              const Access &access) {
  Value root = access.memory.root;
  if (!root || access.memory.isFragment() || isAsyncCopy(statement))
    return std::nullopt;
  if (auto loop = dyn_cast<ParallelOp>(statement))
    return Ownership::of(loop, root);
  auto copy = dyn_cast<CopyOp>(statement);
  return copy && !isManual(copy)
             ? Ownership::of(copy, chooseLoopLayout(copy), root)
             : std::nullopt;
}

namespace {
/// An earlier access, and the synchronization that it still lacks.
struct Hazard {
  enum Kind : uint8_t {
    /// No barrier has passed, so other warps may not have finished the access.
    Barrier,
    /// No proxy fence has passed, so TMA and wgmma may overtake it.
    Fence,
    /// A fence has passed but no barrier since, so the fence orders only its
    /// own thread's accesses.
    BarrierAfterFence,
    /// Only one lane has awaited the access, so the rest of its warp must wait
    /// too.
    WarpBarrier,
    /// A lane may still be waiting for this slot. Were it released and filled
    /// again, that lane would miss its phase.
    Convergence,
  };
  bool operator==(const Hazard &) const = default;

  Access access;
  Kind kind;
  std::optional<Ownership> ownership = std::nullopt;
};

/// The hazards on any path to a point of the program.
class State {
public:
  /// Returns whether any hazard was added.
  bool join(const State &other) {
    size_t before = hazards.size();
    for (const Hazard &hazard : other.hazards)
      add(hazard);
    return hazards.size() != before;
  }

  void record(const Access &access,
              const std::optional<Ownership> &ownership = std::nullopt) {
    if (access.memory.isFragment())
      return;
    add({access, Hazard::Barrier, ownership});
    if (access.proxy == Proxy::Generic)
      add({access, Hazard::Fence});
  }

  void recordInOneLane(const Access &access) {
    record(access);
    add({access, Hazard::WarpBarrier});
  }

  void consume(Value ring) {
    add({{Memory::of(ring), false, Proxy::Async}, Hazard::Convergence});
  }

  /// The lanes of each warp have run an instruction together.
  void converge() {
    llvm::erase_if(hazards, [](const Hazard &hazard) {
      return hazard.kind == Hazard::Convergence;
    });
  }

  void pass(BarrierOp barrier) {
    converge();
    llvm::erase_if(hazards, [&](const Hazard &hazard) {
      if (barrier.getShared() && !isShared(hazard))
        return false;
      return barrier.getWarp() ? hazard.kind == Hazard::WarpBarrier
                               : hazard.kind != Hazard::Fence;
    });
  }

  void pass(ProxyFenceOp fence) {
    for (Hazard &hazard : hazards)
      if (hazard.kind == Hazard::Fence &&
          (fence.getGlobal() || isShared(hazard)))
        hazard.kind = Hazard::BarrierAfterFence;
  }

  /// Different points of the grid never conflict in a tensor.
  void startNextPoint() {
    llvm::erase_if(hazards, [](const Hazard &hazard) {
      return hazard.access.memory.isTensor();
    });
  }

  /// Inserts the fence and the barrier that must come before `op`. The protocol
  /// of `ring`, if given, already orders `op` after the accesses to that ring.
  void resolveHazards(Operation *op, Value ring = {}) {
    SmallVector<Access> accesses = getAccesses(op);
    SmallVector<Hazard> conflicting = hazards;
    llvm::erase_if(conflicting, [&](const Hazard &hazard) {
      return hazard.kind == Hazard::Convergence ||
             (ring && hazard.access.memory.root == ring) ||
             llvm::none_of(accesses, [&](const Access &access) {
               return conflicts(hazard.access, access) &&
                      (hazard.kind == Hazard::Barrier ||
                       access.proxy == Proxy::Async) &&
                      (!hazard.ownership ||
                       hazard.ownership != findOwnership(op, access));
             });
    });
    if (conflicting.empty())
      return;
    OpBuilder b(op);
    bool isAllShared = llvm::all_of(conflicting, isShared);
    addFence(op, conflicting);
    for (const Hazard &hazard : conflicting)
      if (hazard.kind != Hazard::Fence)
        logHazard("barrier", op, hazard);
    addBarrier(b, op, isAllShared);
    TILE_ASSERT(llvm::none_of(conflicting,
                              [&](const Hazard &hazard) {
                                return llvm::is_contained(hazards, hazard);
                              }),
                "a hazard outlives its barrier");
  }

  /// One lane releases a slot for its whole warp, and TMA writes the slot next.
  void syncBeforeRelease(ReleaseOp release) {
    auto hasHazard = [&](Hazard::Kind kind) {
      return llvm::any_of(hazards, [&](const Hazard &hazard) {
        return hazard.kind == kind &&
               hazard.access.memory.root == release.getRing();
      });
    };
    bool hasOrdinaryAccess =
        hasHazard(Hazard::Fence) || hasHazard(Hazard::BarrierAfterFence);
    auto barrier = dyn_cast_if_present<BarrierOp>(release->getPrevNode());
    if ((barrier && barrier.getWarp()) ||
        !(hasOrdinaryAccess || hasHazard(Hazard::WarpBarrier) ||
          hasHazard(Hazard::Convergence)))
      return;
    TILE_LOG(release.getLoc()) << (hasOrdinaryAccess ? "fence and " : "")
                               << "warp barrier before one lane releases "
                               << nameOf(release.getRing());
    ++numWarpBarriers;
    numFences += hasOrdinaryAccess;
    OpBuilder b(release);
    if (hasOrdinaryAccess)
      pass(ProxyFenceOp::create(b, release.getLoc()));
    pass(BarrierOp::create(b, release.getLoc(), /*warp=*/true));
  }

  /// Each thread arrives for itself, so it needs no barrier first. It may need
  /// a proxy fence, since the waiting thread may go on to use TMA or wgmma.
  void fenceBeforeArrival(Operation *arrival) {
    SmallVector<Access> all = getAccesses(arrival->getParentOfType<LaunchOp>());
    SmallVector<Hazard> conflicting = hazards;
    llvm::erase_if(conflicting, [&](const Hazard &hazard) {
      return llvm::none_of(all, [&](const Access &access) {
        return access.proxy == Proxy::Async && conflicts(hazard.access, access);
      });
    });
    addFence(arrival, conflicting);
  }

  /// A fence for tensors waits for all the thread's stores, so only the arm of
  /// a branch that has made such stores should pay for it.
  void fenceTensorsAfter(Block &arm) {
    SmallVector<Access> own;
    for (Operation &op : arm)
      llvm::append_range(own, getAccesses(&op));
    auto loop = arm.getParentOp()->getParentOfType<scf::ForOp>();
    SmallVector<Access> later =
        loop ? getAccesses(loop) : SmallVector<Access>();
    SmallVector<Hazard> conflicting = hazards;
    llvm::erase_if(conflicting, [&](const Hazard &hazard) {
      return isShared(hazard) || !llvm::is_contained(own, hazard.access) ||
             llvm::none_of(later, [&](const Access &access) {
               return access.proxy == Proxy::Async &&
                      conflicts(hazard.access, access);
             });
    });
    addFence(arm.getTerminator(), conflicting);
  }

  /// Each thread has awaited its own copies. One barrier makes the other
  /// threads' copies visible, and frees the slots that the previous iteration
  /// has read.
  void syncAfterCopies(AwaitCopiesOp await) {
    if (isa_and_present<BarrierOp, ProxyFenceOp>(await->getNextNode()))
      return;
    OpBuilder b(await->getBlock(), ++await->getIterator());
    if (llvm::any_of(getAccesses(await->getParentOp()), [&](const Access &use) {
          return use.proxy == Proxy::Async &&
                 llvm::is_contained(await.getFilled(), use.memory.root);
        })) {
      pass(ProxyFenceOp::create(b, await.getLoc()));
      ++numFences;
    }
    TILE_LOG(await.getLoc()) << "barrier to publish asynchronous copies";
    addBarrier(b, await, /*isAllShared=*/true);
  }

private:
  /// Inserts a proxy fence before `op`, if any of `conflicting` needs one.
  void addFence(Operation *op, SmallVector<Hazard> conflicting) {
    llvm::erase_if(conflicting, [](const Hazard &hazard) {
      return hazard.kind != Hazard::Fence;
    });
    if (conflicting.empty())
      return;
    for (const Hazard &hazard : conflicting)
      logHazard("fence", op, hazard);
    OpBuilder b(op);
    pass(ProxyFenceOp::create(b, op->getLoc(),
                              !llvm::all_of(conflicting, isShared)));
    ++numFences;
  }

  static void logHazard(StringRef remedy, Operation *op, const Hazard &hazard) {
    TILE_LOG(op->getLoc()) << remedy << " before '" << op->getName()
                           << "', after a "
                           << (hazard.access.isWrite ? "write to " : "read of ")
                           << nameOf(hazard.access.memory.root);
  }

  void addBarrier(OpBuilder &b, Operation *cause, bool isAllShared) {
    pass(BarrierOp::create(b, cause->getLoc(), /*warp=*/false,
                           isAllShared && getChip(cause).hasSharedBarrier));
    ++numBarriers;
  }

  static bool isShared(const Hazard &hazard) {
    return hazard.access.memory.root && !hazard.access.memory.isTensor();
  }

  void add(const Hazard &hazard) {
    if (!llvm::is_contained(hazards, hazard))
      hazards.push_back(hazard);
  }

  SmallVector<Hazard> hazards;
};

class Synchronizer {
public:
  void visit(Region &region, State &state);

private:
  void visit(Operation *op, State &state);
  void visitLoop(Operation *loop, State &state);
  void visitBranches(Operation *op, State &state);

  /// The last state at the head of each loop. Without this cache, each level of
  /// a nest would double the visits.
  DenseMap<Operation *, State> atHeads;
};
} // namespace

void Synchronizer::visit(Region &region, State &state) {
  for (Operation &op : llvm::make_early_inc_range(region.getOps()))
    visit(&op, state);
}

/// Any region may run after any other, any number of times.
void Synchronizer::visitLoop(Operation *loop, State &state) {
  // Hazards from before the loop are resolved once, not in every iteration.
  state.resolveHazards(loop);
  auto [head, isFirst] = atHeads.try_emplace(loop);
  bool grew = head->second.join(state) || isFirst;
  state = head->second;
  while (std::exchange(grew, false)) {
    for (Region &region : loop->getRegions()) {
      State after = state;
      visit(region, after);
      if (isa<PersistentOp>(loop))
        after.startNextPoint();
      grew |= state.join(after);
    }
  }
  atHeads[loop] = state;
}

void Synchronizer::visitBranches(Operation *op, State &state) {
  State after = state;
  for (Region &region : op->getRegions()) {
    State branch = state;
    visit(region, branch);
    if (isa<scf::IfOp>(op) && !region.empty())
      branch.fenceTensorsAfter(region.front());
    after.join(branch);
  }
  state = after;
}

/// Asynchronous work is checked where it starts, and counts as having happened
/// where it is awaited.
void Synchronizer::visit(Operation *op, State &state) {
  auto record = [&] {
    for (const Access &access : getAccesses(op))
      if (!access.isWrite || !isAsyncCopy(op))
        state.record(access, findOwnership(op, access));
  };
  TypeSwitch<Operation *>(op)
      .Case<BarrierOp, ProxyFenceOp>([&](auto sync) { state.pass(sync); })
      .Case([&](ConsumeOp consume) {
        if (!isFilledByThreads(consume.getRing()))
          state.consume(consume.getRing());
      })
      .Case([&](AwaitCopiesOp await) {
        record();
        if (llvm::any_of(await->getOperandTypes(), llvm::IsaPred<RingType>))
          state.syncAfterCopies(await);
      })
      .Case([&](WaitOpInterface wait) {
        if (wait.getCompletion() == Completion::MatrixGroup)
          state.converge();
        if (wait.getCompletion() != Completion::BulkGroup)
          return record();
        for (const Access &access : getAccesses(op))
          state.recordInOneLane(access);
      })
      .Case([&](ReleaseOp release) {
        if (!isFilledByThreads(release.getRing()))
          state.syncBeforeRelease(release);
      })
      .Case([&](ProduceOp produce) {
        if (!isFilledByThreads(produce.getRing()))
          return state.resolveHazards(op, produce.getRing());
        state.resolveHazards(op,
                             produce.getFresh() ? produce.getRing() : Value());
        for (const Access &access : getAccesses(op))
          if (!access.isWrite)
            state.record(access);
      })
      .Case<LoopLikeOpInterface>([&](auto) { visitLoop(op, state); })
      .Default([&](Operation *) {
        if (op->hasTrait<Arrival>())
          return state.fenceBeforeArrival(op);
        if (op->getNumRegions() != 0 && !isa<ParallelOp>(op))
          return visitBranches(op, state);
        state.resolveHazards(op);
        if (auto work = dyn_cast<AsyncWorkOpInterface>(op);
            !work || !work.isInFlight())
          record();
      });
}

static LogicalResult synchronize(LaunchOp launch) {
  State state;
  Synchronizer().visit(launch.getRegion(), state);
  return success();
}

namespace {
struct SynchronizePass : tile::impl::SynchronizePassBase<SynchronizePass> {
  void runOnOperation() override {
    if (failed(forEachLaunch(getOperation(), Progress::Awaited, synchronize)))
      signalPassFailure();
  }
};
} // namespace
