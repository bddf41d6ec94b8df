//===- CheckSource.cpp - Refuse what cannot be source ---------------------===//

#include "Tile/Analysis/Functions.h"
#include "Tile/Dialect/ElementTypes.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Source/Language.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CHECKSOURCEPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static bool holdsCompilerChoice(Operation *op) {
  if (op->hasTrait<Unstable>() ||
      llvm::any_of(kInternalAttrs,
                   [&](StringRef name) { return op->hasAttr(name); }))
    return true;
  return TypeSwitch<Operation *, bool>(op)
      .Case([](SharedOp tile) { return tile.getOffset().has_value(); })
      .Case([](LaunchOp launch) {
        return launch.getCluster() && !launch.getManual();
      })
      .Case([](RolesOp roles) { return !roles.getKinds().empty(); })
      .Case([](AwaitGemmOp await) { return !await.getRetired().empty(); })
      .Case([](AwaitCopiesOp await) { return !await.getFilled().empty(); })
      .Case([](GemmOp gemm) { return gemm.getInstruction().has_value(); })
      .Default(false);
}

static LogicalResult checkManualRules(Operation *op, LaunchOp launch) {
  if (!launch.getManual())
    return isManual(op) ? op->emitOpError("needs a launch that is 'manual'")
                        : success();
  if (isa<SyncGridOp>(op))
    return op->emitOpError("cannot be in a manual launch; use two launches");
  if (auto await = dyn_cast<AwaitGemmOp>(op);
      await && await.getPending() > kMaxPendingGemms)
    return op->emitOpError("may leave at most ")
           << kMaxPendingGemms << " gemms pending";
  if (op->getParentOp() == launch && getRoles(launch) &&
      !isa<RolesOp, SharedOp, MbarriersOp>(op) && !isInert(op))
    return op->emitOpError("must be in one of the launch's roles; only shared "
                           "tiles, mbarriers and arithmetic come before them");
  return success();
}

static LogicalResult checkThreadOp(Operation *op) {
  if (!op->hasTrait<WarpCollective>() &&
      !isa<CountThreadsOp, SyncGroupOp, ThreadReturnOp>(op))
    return success();
  Operation *code = findThreadCode(op);
  if (isa_and_present<SimtOp>(code))
    return success();
  if (auto group = dyn_cast<SyncGroupOp>(op)) {
    // The stage `source` leaves it in a role, with an id of the hardware.
    int64_t id = getConstantIntValue(group.getId()).value_or(0) - kMaxRoles;
    if (!code && op->getParentOfType<RolesOp>() && id >= 1 &&
        id <= kMaxGroupBarriers)
      return success();
    return op->emitOpError("must be inside a 'tile.simt'");
  }
  // The stage `source` leaves warp ops in loops that run iteration n on thread
  // n.
  if (auto loop = op->getParentOfType<ParallelOp>();
      !code && loop && op->hasTrait<WarpCollective>() && loop.getLayout() &&
      loop.getExtents() == ArrayRef(countThreads(op)) &&
      loop.getLayoutAttr().getValue() ==
          FragmentLayout().spread(0, countThreads(op)))
    return success();
  if (!code)
    return op->emitOpError("must be inside a 'tile.simt' or a 'tile.threads'");
  if (op->getParentOfType<ParallelOp>())
    return op->emitOpError(
        "is in a 'tile.parallel', whose iterations belong to no thread");
  return success();
}

static int64_t countLevels(Operation *op, LaunchOp launch) {
  int64_t levels = 0;
  for (; op != launch; op = op->getParentOp())
    levels += isa<SimtOp>(op) ? 0 : 1;
  return levels;
}

static LogicalResult check(Operation *op) {
  if (holdsCompilerChoice(op))
    return op->emitOpError("is partly lowered; the pipelines take source "
                           "programs, and make these choices themselves");
  if (failed(checkThreadOp(op)))
    return failure();
  auto launch = op->getParentOfType<LaunchOp>();
  if (!launch)
    return isa<PhiloxOp, TensorAtOp>(op)
               ? op->emitOpError("must be inside a 'tile.launch'")
               : success();
  if (failed(checkManualRules(op, launch)))
    return failure();
  if (op->getNumRegions() != 0 && countLevels(op, launch) > kMaxNesting)
    return emitError(op->getLoc())
           << "loops and branches may nest at most " << kMaxNesting
           << " deep in a launch; each else-if is a level, and so is each "
              "'and' or 'or' that guards a load";
  if (isa<SliceOp, ViewOp>(op) && !isOnLocal(op) &&
      hasLayout(op->getResultTypes().front()))
    return op->emitOpError("takes no layout; give one to the allocation");
  if (isFunction(op) && op->getResultTypes().front().isF64())
    return op->emitOpError("takes f32, f16 or bf16 in a kernel, found 'f64'");
  if (!hasLowering(op))
    return op->emitOpError("cannot run in a kernel; the language reference "
                           "lists the ops that can");
  for (TypeRange types :
       {TypeRange(op->getOperands()), TypeRange(op->getResults())})
    for (Type type : types) {
      if (!isKernelType(type))
        return op->emitOpError("uses ")
               << type << "; scalars in a kernel are index, "
               << listTypes(/*withScalars=*/true);
    }
  return checkFloat8Use(op);
}

namespace {
struct CheckSourcePass : tile::impl::CheckSourcePassBase<CheckSourcePass> {
  void runOnOperation() override {
    auto visit = [](Operation *op) { return WalkResult(check(op)); };
    if (getOperation().walk<WalkOrder::PreOrder>(visit).wasInterrupted())
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};
} // namespace
