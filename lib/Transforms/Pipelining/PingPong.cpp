//===- PingPong.cpp - Ping-pong scheduling of warpgroups ------------------===//

#include "Tile/Analysis/Gemms.h"
#include "Tile/Analysis/LiveRanges.h"
#include "Tile/Analysis/Names.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Assert.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::tile {
#define GEN_PASS_DEF_PINGPONGPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static bool isArithmetic(Operation *op) {
  return op->getNumRegions() != 0 || isa<CopyOp, FillOp, WarpReduceOp>(op);
}

namespace {
/// Gemms with no arithmetic between them, which one warpgroup issues at a time.
/// The phase may wrap round the back edge.
struct GemmPhase {
  /// Nothing unless the loop has arithmetic, and all its gemms form one phase.
  static std::optional<GemmPhase> find(scf::ForOp loop);

  bool wraps() const { return last->isBeforeInBlock(first); }

  Operation *first = nullptr;
  Operation *last = nullptr;
};
} // namespace

std::optional<GemmPhase> GemmPhase::find(scf::ForOp loop) {
  SmallVector<Operation *> steps;
  for (Operation &op : *loop.getBody())
    if (isAsyncGemm(&op) || isArithmetic(&op))
      steps.push_back(&op);
  GemmPhase phase;
  for (auto [number, step] : llvm::enumerate(steps)) {
    Operation *next = steps[(number + 1) % steps.size()];
    if (isAsyncGemm(step) == isAsyncGemm(next))
      continue;
    if (isAsyncGemm(step) && std::exchange(phase.last, step))
      return std::nullopt;
    if (isAsyncGemm(next))
      phase.first = next;
  }
  bool hasInnerGemm = llvm::any_of(collect<GemmOp>(loop), [&](GemmOp gemm) {
    return gemm->getParentOp() != loop;
  });
  return phase.first && !hasInnerGemm ? std::optional(phase) : std::nullopt;
}

/// Why ping-pong could deadlock, or nothing. The warpgroup that issues its
/// gemms must need nothing from the warpgroups that wait for it:
///
/// 1. the warpgroups never meet at a barrier, which would also put them back in
///    step;
/// 2. a producer fills every ring, and needs no slot that the same iteration
///    releases.
static std::string findObstacle(scf::ForOp loop) {
  for (BarrierOp barrier : collect<BarrierOp>(loop))
    if (!barrier.getWarp())
      return "the warpgroups meet at a barrier in every iteration, at " +
             describePlace(barrier.getLoc());
  if (auto produces = collect<ProduceOp>(loop); !produces.empty())
    return "the warpgroups load " + nameOf(produces.front().getRing()) +
           " themselves, with no producer";
  for (ReleaseOp release : collect<ReleaseOp>(loop)) {
    int64_t slots = release.getRing().getType().getSlots();
    if (int64_t needed = 2 + release.getKeepAttr().getInt(); slots < needed)
      return llvm::formatv("it needs {0} stages of {1}, not {2}", needed,
                           nameOf(release.getRing()), slots);
  }
  return {};
}

static void mark(scf::ForOp loop, const GemmPhase &phase) {
  TILE_ASSERT(phase.first && phase.last, "a phase has two ends");
  auto surround = [](Operation *first, Operation *last) {
    tile::Builder b(first);
    TakeTurnOp::create(b);
    b.setInsertionPointAfter(last);
    PassTurnOp::create(b);
  };
  surround(phase.first, phase.last);
  if (phase.wraps())
    surround(loop, loop);
  remarkApplied(loop.getLoc(), topic::kPingPong,
                "warpgroups issue the gemms of this loop in ping-pong order");
}

static LogicalResult applyPingPong(LaunchOp launch) {
  RolesOp roles = getRoles(launch);
  const std::optional<RegisterExchange> &unit =
      getChip(launch).registerExchange;
  if (!roles || !unit || launch.getThreads() % unit->groupThreads != 0 ||
      launch.getThreads() == unit->groupThreads ||
      !collect<TakeTurnOp>(launch).empty())
    return success();
  bool hasPingPong = false;
  for (scf::ForOp loop : collect<scf::ForOp>(roles)) {
    std::optional<GemmPhase> phase = GemmPhase::find(loop);
    // Three warpgroups that wait for their gemms keep the tensor cores busy
    // without ping-pong.
    if (!phase || isInProducer(loop) ||
        (phase->wraps() && launch.getThreads() > 2 * unit->groupThreads))
      continue;
    if (std::string obstacle = findObstacle(loop); !obstacle.empty()) {
      remarkMissed(loop.getLoc(), topic::kPingPong,
                   "ping-pong is not applied, because " + obstacle);
      continue;
    }
    mark(loop, *phase);
    hasPingPong = true;
  }
  if (hasPingPong) {
    Block &role = roles.getRoles().front().front();
    tile::Builder b(launch.getLoc(), &role, role.begin());
    PassTurnOp::create(b, /*opening=*/true);
    b.setInsertionPointToEnd(&role);
    TakeTurnOp::create(b, /*closing=*/true);
  }
  return success();
}

namespace {
struct PingPongPass : tile::impl::PingPongPassBase<PingPongPass> {
  void runOnOperation() override {
    if (failed(forEachAutomaticLaunch(getOperation(), Progress::Awaited,
                                      applyPingPong)))
      signalPassFailure();
  }
};
} // namespace
