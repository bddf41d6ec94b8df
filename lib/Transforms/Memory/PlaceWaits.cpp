//===- PlaceWaits.cpp - Await asynchronous work late ----------------------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Gemms.h"
#include "Tile/Analysis/LiveRanges.h"
#include "Tile/Analysis/Names.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Assert.h"
#include "Tile/Support/Debug.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile {
#define GEN_PASS_DEF_PLACEWAITSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

#define DEBUG_TYPE "tile-place-waits"

TILE_STATISTIC(numGemmWaits, "Waits for gemms");
TILE_STATISTIC(numTransferWaits, "Waits for TMA loads and stores");
TILE_STATISTIC(numCarried, "Gemms in flight across a back edge");

/// A release hands the ring to the producer, which will write it.
static SmallVector<Access> getAccessesAndReleases(Operation *op) {
  SmallVector<Access> accesses = getAccesses(op);
  op->walk([&](ReleaseOp release) {
    accesses.push_back({Memory::of(release.getRing()), true, Proxy::Async});
  });
  return accesses;
}

/// What `work` touches that `next` need not wait for.
static SmallVector<Value> listHazardFreeMemory(Operation *work,
                                               Operation *next) {
  if (continuesSum(work, next))
    return {cast<MatrixOpInterface>(work).getAccumulator()};
  auto first = dyn_cast<StorePiecesOp>(work);
  if (!first)
    return {};
  SmallVector<Value> memory = {first.getSource()};
  if (auto second = dyn_cast<StorePiecesOp>(next)) {
    if (first.getStaging() == second.getStaging())
      memory.push_back(first.getStaging());
    if (first.getAdd() && second.getAdd())
      memory.push_back(Memory::of(first.getMap()).root);
  }
  return memory;
}

/// Whether the asynchronous `work` must be done before `next` starts. Only
/// memory for which `counts` holds is considered.
static bool mustFinishBefore(
    Operation *work, Operation *next,
    function_ref<bool(Memory)> counts = [](Memory) { return true; }) {
  if (llvm::any_of(collect<Operation *>(next),
                   std::mem_fn(&Operation::hasTrait<Arrival>)))
    return true;
  SmallVector<Value> hazardFree = listHazardFreeMemory(work, next);
  SmallVector<Access> later = getAccessesAndReleases(next);
  return llvm::any_of(getAccesses(work), [&](const Access &earlier) {
    return counts(earlier.memory) &&
           !llvm::is_contained(hazardFree, earlier.memory.root) &&
           llvm::any_of(later, [&](const Access &access) {
             return conflicts(earlier, access);
           });
  });
}

namespace {
/// Places the waits of one block.
class Waiter {
public:
  explicit Waiter(Block &block) : block(block), b(block.getParentOp()) {}

  void run() {
    auto statements = llvm::to_vector(llvm::make_pointer_range(block));
    findCarriedGemms();
    for (Operation *op : statements) {
      b.setInsertionPoint(op);
      if (op->hasTrait<OpTrait::IsTerminator>())
        break;
      if (postpone(op))
        continue;
      awaitWhere([&](Operation *work) {
        return mustFinishBefore(work, op) ||
               (mayNeedSlot(op) && holdsBackRelease(work));
      });
      if (llvm::is_contained(delayed, op))
        delay(cast<ReleaseOp>(op));
      start(op);
    }
    if (block.empty() || !block.back().hasTrait<OpTrait::IsTerminator>())
      b.setInsertionPointToEnd(&block);
    awaitWhere([&](Operation *work) { return !canStayInFlight(work); });
    b.setInsertionPointAfter(block.getParentOp());
    awaitWhere([](Operation *) { return true; });
    TILE_ASSERT(gemms.empty() && transfers.empty(), "work is never awaited");
    TILE_ASSERT(postponed.empty(), "a release is left before its gemm's wait");
    if (!carried.empty())
      drainAfterLoop();
  }

private:
  /// Gemms stay in flight from iteration to iteration if all of the loop's can.
  void findCarriedGemms() {
    auto loop = dyn_cast<scf::ForOp>(block.getParentOp());
    if (!loop)
      return;
    SmallVector<Operation *> all = collect<Operation *>(loop);
    llvm::erase_if(
        all, [](Operation *op) { return !isAsyncGemm(op) || !needsWait(op); });
    SetVector<Operation *> releases;
    for (Operation *gemm : all) {
      if (gemm->getBlock() != &block)
        return;
      for (Operation &op : block) {
        if (!mustFinishBefore(gemm, &op))
          continue;
        if (!canDelay(&op))
          return;
        releases.insert(&op);
      }
    }
    carried = all;
    delayed = releases.takeVector();
    for (Operation *gemm : carried)
      TILE_LOG(gemm->getLoc())
          << "the gemm stays in flight into the next iteration";
    numCarried += carried.size();
  }

  /// A release is not worth a wait of its own. The producer needs the slot only
  /// for a later iteration.
  bool postpone(Operation *op) {
    if (!canDelay(op) ||
        llvm::none_of(
            gemms,
            [&](Operation *gemm) { return mustFinishBefore(gemm, op); }) ||
        llvm::any_of(transfers, [&](Operation *transfer) {
          return mustFinishBefore(transfer, op);
        }))
      return false;
    postponed.push_back(cast<ReleaseOp>(op));
    return true;
  }

  bool holdsBackRelease(Operation *work) const {
    return llvm::any_of(postponed, [&](ReleaseOp release) {
      return mustFinishBefore(work, release);
    });
  }

  /// Whether `op` may belong to a later iteration than a postponed release.
  bool mayNeedSlot(Operation *op) const {
    return llvm::any_of(collect<ConsumeOp>(op), [&](ConsumeOp consume) {
      return consume != op || llvm::any_of(postponed, [&](ReleaseOp release) {
               return release.getRing() == consume.getRing();
             });
    });
  }

  /// Whether `work` is a store in pieces that conflicts with no later
  /// iteration. The iterations of a persistent loop never conflict in a tensor.
  bool canStayInFlight(Operation *work) {
    Operation *loop = block.getParentOp();
    auto counts = [&](Memory memory) {
      return !isa<PersistentOp>(loop) || !memory.isTensor();
    };
    return isa<StorePiecesOp>(work) && isa<scf::ForOp, PersistentOp>(loop) &&
           llvm::none_of(block, [&](Operation &op) {
             return mustFinishBefore(work, &op, counts);
           });
  }

  /// Whether `op` is a release that may come late. With one slot, or with no
  /// producer warp, the next iteration's data could then never arrive.
  static bool canDelay(Operation *op) {
    auto release = dyn_cast<ReleaseOp>(op);
    return release && release.getRing().getType().getSlots() >= 2 &&
           llvm::any_of(release.getRing().getUsers(), isInProducer);
  }

  /// Once only this iteration's gemms are in flight, the previous iteration's
  /// slot can be released.
  void delay(ReleaseOp release) {
    AwaitGemmOp::create(b, release.getLoc(), carried.size(), ValueRange());
    release.setKeep(1);
    ++numGemmWaits;
  }

  /// Puts `loop` under a test that it runs. In an outer loop, ptxas serialises
  /// the gemms if the path that skips an empty loop joins before the wait.
  void skipIfEmpty(scf::ForOp loop) {
    if (loop.getNumResults() != 0)
      return;
    b.setInsertionPoint(loop);
    Value runs = b.compare(loop.getUnsignedCmp() ? arith::CmpIPredicate::ult
                                                 : arith::CmpIPredicate::slt,
                           loop.getLowerBound(), loop.getUpperBound());
    if (!matchPattern(runs, m_One()))
      loop->moveBefore(
          scf::IfOp::create(b, runs, /*withElseRegion=*/false).thenYield());
  }

  void drainAfterLoop() {
    auto loop = cast<scf::ForOp>(block.getParentOp());
    if (loop->getParentOfType<LoopLikeOpInterface>())
      skipIfEmpty(loop);
    b.setInsertionPointAfter(loop);
    SetVector<Value> retired;
    for (Operation *gemm : carried)
      for (Value operand : gemm->getOperands())
        retired.insert(operand.getParentBlock() == &block
                           ? Memory::of(operand).root
                           : operand);
    AwaitGemmOp::create(b, carried.back()->getLoc(), 0, retired.getArrayRef());
    ++numGemmWaits;
    for (Operation *release : delayed)
      cast<ReleaseOp>(b.clone(*release)).setKeep(0);
  }

  void start(Operation *op) {
    if (needsWait(op)) {
      cast<AsyncWorkOpInterface>(op).leaveInFlight();
      if (!isAsyncGemm(op))
        transfers.push_back(op);
      else if (carried.empty())
        gemms.push_back(op);
    } else if (!isa<ParallelOp, ProduceOp>(op)) {
      for (Region &region : op->getRegions())
        for (Block &inner : region)
          Waiter(inner).run();
    }
  }

  void awaitWhere(function_ref<bool(Operation *)> isDue) {
    // Gemms finish in order, so a wait for the newest that is due covers the
    // older ones.
    auto newest = llvm::find_if(llvm::reverse(gemms), isDue);
    if (newest != gemms.rend())
      awaitGemms(gemms.rend() - newest);
    llvm::erase_if(transfers, [&](Operation *transfer) {
      if (!isDue(transfer))
        return false;
      awaitTransfer(transfer);
      return true;
    });
  }

  void logWait(Operation *work) {
    Block::iterator next = b.getInsertionPoint();
    TILE_LOG(work->getLoc())
        << "'" << work->getName() << "' is awaited "
        << (next == b.getBlock()->end() ? "at the end of a block"
                                        : "before " + describeOp(&*next));
  }

  void awaitGemms(int64_t count) {
    TILE_ASSERT(count >= 1 && count <= std::ssize(gemms),
                "so many gemms are not in flight");
    logWait(gemms[count - 1]);
    ++numGemmWaits;
    SetVector<Value> retired;
    for (Operation *gemm : ArrayRef(gemms).take_front(count))
      retired.insert_range(gemm->getOperands());
    Location loc = gemms[count - 1]->getLoc();
    gemms.erase(gemms.begin(), gemms.begin() + count);
    for (Operation *gemm : gemms)
      retired.remove(cast<MatrixOpInterface>(gemm).getAccumulator());
    AwaitGemmOp::create(b, loc, gemms.size(), retired.getArrayRef());
    llvm::erase_if(postponed, [&](ReleaseOp release) {
      if (llvm::any_of(gemms, [&](Operation *gemm) {
            return mustFinishBefore(gemm, release);
          }))
        return false;
      release->moveBefore(&block, b.getInsertionPoint());
      return true;
    });
  }

  void awaitTransfer(Operation *transfer) {
    logWait(transfer);
    ++numTransferWaits;
    cast<AsyncWorkOpInterface>(transfer).emitWait(b,
                                                  isTensorUsedLater(transfer));
  }

  /// Whether the block must also wait until `transfer` has written its tensor.
  static bool isTensorUsedLater(Operation *transfer) {
    if (isInManualLaunch(transfer))
      return true;
    auto touchesTensor = [&, own = getAccesses(transfer)](Operation *later) {
      return llvm::any_of(own, [&](const Access &access) {
        return access.isWrite && access.memory.isTensor() &&
               (mayRead(later, access.memory) ||
                mayWrite(later, access.memory));
      });
    };
    for (Operation *op = transfer; !isa<LaunchOp, PersistentOp>(op);
         op = op->getParentOp()) {
      if (isa<LoopLikeOpInterface>(op))
        return true;
      for (Operation *later = op->getNextNode(); later;
           later = later->getNextNode())
        if (touchesTensor(later))
          return true;
    }
    return false;
  }

  Block &block;
  tile::Builder b;
  /// In flight, oldest first.
  SmallVector<Operation *> gemms;
  SmallVector<Operation *> transfers;
  /// Releases that move behind the wait for the last gemm that reads their
  /// slots.
  SmallVector<ReleaseOp> postponed;
  /// The gemms that cross the back edge, and the releases that wait for them.
  SmallVector<Operation *> carried;
  SmallVector<Operation *, 0> delayed;
};
} // namespace

static LogicalResult placeWaits(LaunchOp launch) {
  for (Operation *op : collect<Operation *>(launch)) {
    if (isa<PipelinedOp>(op))
      return reportMissingPass(op, "tile-skew-loops");
    if (isa<WaitOpInterface>(op) &&
        getCompletion(op) != Completion::CopyGroup &&
        !(isManual(op) && launch.getManual()))
      return op->emitOpError(
          "is a wait already, so --tile-place-waits cannot run");
  }
  Waiter(*launch.getBody()).run();
  return success();
}

namespace {
struct PlaceWaitsPass : tile::impl::PlaceWaitsPassBase<PlaceWaitsPass> {
  void runOnOperation() override {
    if (failed(forEachLaunch(getOperation(), Progress::Allocated, placeWaits)))
      signalPassFailure();
  }
};
} // namespace
