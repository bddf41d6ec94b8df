//===- RetireGemms.cpp - Say what an author's waits finish ----------------===//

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
static Value findContestedFragment(MatrixOpInterface gemm, Operation *next) {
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
/// Gemms that may be in flight, each with how many may have started since.
using Flight = SetVector<std::pair<Operation *, uint64_t>>;

class Tracker {
public:
  void visit(Region &region, Flight &flight) {
    for (Operation &op : region.getOps()) {
      if (auto await = dyn_cast<AwaitGemmOp>(op)) {
        pass(await, flight);
      } else if (op.getNumRegions() != 0 && !isa<ParallelOp>(op)) {
        visitRegions(&op, flight);
      } else {
        protectFragments(&op, flight);
        if (isAsyncGemm(&op) && !needsWait(&op))
          start(&op, flight);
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

  static void start(Operation *gemm, Flight &flight) {
    // Every wait finishes a gemm of that age, so a loop's ages can stop there.
    for (auto [other, age] : flight.takeVector())
      flight.insert({other, std::min<uint64_t>(age + 1, kMaxPendingGemms)});
    flight.insert({gemm, 0});
  }

  /// Only the compiler knows which registers a fragment has, and for how long.
  void protectFragments(Operation *op, Flight &flight) {
    for (Operation *gemm : llvm::make_first_range(flight))
      if (Value fragment =
              findContestedFragment(cast<MatrixOpInterface>(gemm), op)) {
        remarkMissed(op->getLoc(), topic::kWaits,
                     "this waits for all gemms, because the one at " +
                         describePlace(gemm->getLoc()) + " may still use " +
                         nameOf(fragment));
        OpBuilder b(op);
        return pass(AwaitGemmOp::create(b, op->getLoc(), 0, ValueRange()),
                    flight);
      }
  }

  void pass(AwaitGemmOp await, Flight &flight) {
    for (auto [gemm, age] : flight.takeVector()) {
      Effect &effect = effects[await];
      if (age >= await.getPending()) {
        effect.finished.insert(gemm);
      } else {
        effect.busyAccumulators.insert(
            cast<MatrixOpInterface>(gemm).getAccumulator());
        flight.insert({gemm, age});
      }
    }
  }

  /// Any region may be skipped, and a loop's may run again.
  void visitRegions(Operation *op, Flight &flight) {
    for (bool again = true; again;) {
      Flight before = flight;
      for (Region &region : op->getRegions()) {
        Flight after = before;
        visit(region, after);
        flight.set_union(after);
      }
      again = isa<LoopLikeOpInterface>(op) && flight.size() != before.size();
    }
  }

  DenseMap<Operation *, Effect> effects;
};
} // namespace

/// Waits count gemms, so where the author writes some, the compiler cannot
/// leave others in flight.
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
  Flight flight;
  tracker.visit(launch.getRegion(), flight);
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
