//===- RetireGemms.cpp - List the tiles that manual waits free ------------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Gemms.h"
#include "Tile/Analysis/Names.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_RETIREGEMMSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// A fragment that `next` needs and `gemm` may still hold, or null.
static Value findConflictingFragment(MatrixOpInterface gemm, Operation *next) {
  SmallVector<Access> later = getAccesses(next);
  for (const Access &earlier : getAccesses(gemm))
    if (earlier.memory.isFragment() &&
        !(earlier.memory.root == gemm.getAccumulator() &&
          continuesSum(gemm, next)) &&
        llvm::any_of(later, [&](const Access &access) {
          return conflicts(earlier, access);
        }))
      return earlier.memory.root;
  return {};
}

namespace {
/// Gemms that may be in flight, each with its age: how many gemms may have
/// started since.
using GemmsInFlight = SetVector<std::pair<Operation *, uint64_t>>;

class Tracker {
public:
  void visit(Region &region, GemmsInFlight &inFlight) {
    for (Operation &op : region.getOps()) {
      if (auto await = dyn_cast<AwaitGemmOp>(op)) {
        pass(await, inFlight);
      } else if (op.getNumRegions() != 0 && !isa<ParallelOp>(op)) {
        visitRegions(&op, inFlight);
      } else {
        protectFragments(&op, inFlight);
        if (isAsyncGemm(&op) && !needsWait(&op))
          start(&op, inFlight);
      }
    }
  }

  void complete(AwaitGemmOp await) {
    auto found = effects.find(await);
    if (found == effects.end())
      return await.erase();
    SetVector<Value> retired;
    for (Operation *gemm : found->second.finished)
      for (const Access &access : getAccesses(gemm))
        retired.insert(access.memory.root);
    retired.set_subtract(found->second.busyAccumulators);
    await.getRetiredMutable().assign(retired.getArrayRef());
  }

private:
  struct Effect {
    SetVector<Operation *> finished;
    SetVector<Value> busyAccumulators;
  };

  static void start(Operation *gemm, GemmsInFlight &inFlight) {
    // Every wait finishes a gemm of age `kMaxPendingGemms`, so ages saturate
    // there and a loop reaches a fixpoint.
    for (auto [other, age] : inFlight.takeVector())
      inFlight.insert({other, std::min<uint64_t>(age + 1, kMaxPendingGemms)});
    inFlight.insert({gemm, 0});
  }

  /// Waits for all gemms before an op that conflicts with a fragment in use.
  /// The author cannot, since only the compiler knows a fragment's registers.
  void protectFragments(Operation *op, GemmsInFlight &inFlight) {
    for (Operation *gemm : llvm::make_first_range(inFlight))
      if (Value fragment =
              findConflictingFragment(cast<MatrixOpInterface>(gemm), op)) {
        remarkMissed(op->getLoc(), topic::kWaits,
                     "this waits for all gemms, because the one at " +
                         describePlace(gemm->getLoc()) + " may still use " +
                         nameOf(fragment));
        OpBuilder b(op);
        return pass(AwaitGemmOp::create(b, op->getLoc(), 0, ValueRange()),
                    inFlight);
      }
  }

  void pass(AwaitGemmOp await, GemmsInFlight &inFlight) {
    for (auto [gemm, age] : inFlight.takeVector()) {
      Effect &effect = effects[await];
      if (age >= await.getPending()) {
        effect.finished.insert(gemm);
      } else {
        effect.busyAccumulators.insert(
            cast<MatrixOpInterface>(gemm).getAccumulator());
        inFlight.insert({gemm, age});
      }
    }
  }

  /// Any region may be skipped, and a loop's may run again.
  void visitRegions(Operation *op, GemmsInFlight &inFlight) {
    for (bool again = true; again;) {
      GemmsInFlight before = inFlight;
      for (Region &region : op->getRegions()) {
        GemmsInFlight after = before;
        visit(region, after);
        inFlight.set_union(after);
      }
      again = isa<LoopLikeOpInterface>(op) && inFlight.size() != before.size();
    }
  }

  DenseMap<Operation *, Effect> effects;
};
} // namespace

/// Waits count gemms, so where the author writes waits, the compiler cannot
/// leave other gemms in flight.
static void awaitPlainGemmsAtOnce(LaunchOp launch) {
  SmallVector<GemmOp> gemms = collect<GemmOp>(launch);
  DenseSet<Block *> teams;
  for (GemmOp gemm : gemms)
    if (gemm.getAsync())
      teams.insert(getTeamBody(gemm));
  for (GemmOp gemm : gemms) {
    if (gemm.getAsync() || !isAsyncGemm(gemm) ||
        !teams.contains(getTeamBody(gemm)))
      continue;
    gemm.setAsync(true);
    OpBuilder b(gemm->getBlock(), ++gemm->getIterator());
    AwaitGemmOp::create(b, gemm.getLoc(), 0, ValueRange());
  }
}

static LogicalResult retireGemms(LaunchOp launch) {
  if (!launch.getManual())
    return success();
  awaitPlainGemmsAtOnce(launch);
  Tracker tracker;
  GemmsInFlight inFlight;
  tracker.visit(launch.getRegion(), inFlight);
  for (AwaitGemmOp await : collect<AwaitGemmOp>(launch))
    tracker.complete(await);
  return success();
}

namespace {
struct RetireGemmsPass : tile::impl::RetireGemmsPassBase<RetireGemmsPass> {
  void runOnOperation() override {
    if (failed(forEachLaunch(getOperation(), Progress::LaidOut, retireGemms)))
      signalPassFailure();
  }
};
} // namespace
