//===- Prerequisites.cpp - Running a pass on the launches -----------------===//

#include "Tile/Transforms/Utils/Prerequisites.h"

#include "Tile/Analysis/Resources.h"
#include "Tile/Analysis/Slices.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Hardware/Chip.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

static bool isSpecialized(Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<SharedOp, FragmentOp, LocalOp, SliceOp, ViewOp, ParallelOp>(
          [](auto sized) { return sized.getDynamicExtents().empty(); })
      .Case([](MbarriersOp barriers) { return !barriers.getRepeat(); })
      .Case([](PipelinedOp loop) { return !loop.getDynamicStages(); })
      .Case([](LaunchOp launch) {
        return !launch.getDynamicThreads() && !launch.getDynamicPanel() &&
               !launch.getDynamicSplits();
      })
      .Case([](WarpSizeOp) { return false; })
      .Default(true);
}

bool tile::hasLayout(Type type) {
  return TypeSwitch<Type, bool>(type)
      .Case<SharedType, FragmentType>(
          [](auto tile) { return static_cast<bool>(tile.getLayout()); })
      .Case([](RingType ring) {
        return llvm::all_of(ring.getTiles(), hasLayout);
      })
      .Default(true);
}

static bool isLaidOut(Operation *op) {
  if (auto loop = dyn_cast<ParallelOp>(op))
    return loop.getLayout().has_value();
  return !isa<ReduceOp>(op) && llvm::all_of(op->getOperandTypes(), hasLayout) &&
         llvm::all_of(op->getResultTypes(), hasLayout);
}

StringRef tile::findExpandingPass(Operation *op) {
  return TypeSwitch<Operation *, StringRef>(op)
      .Case<ThreadsOp, LocalOp, SyncThreadsOp>(
          [](auto) { return "tile-split-threads"; })
      .Case([](SyncGridOp) { return "tile-split-grid"; })
      .Case([](ViewOp) { return "tile-fold-views"; })
      .Case([](SliceOp slice) {
        return hasLayout(slice.getType()) || isUsedInPlace(slice)
                   ? ""
                   : "tile-fold-views";
      })
      .Case<Im2colOp, SortOp>([](auto) { return "tile-expand-shorthands"; })
      .Case<SparseGemmOp, ScaledGemmOp>(
          [](auto) { return "tile-expand-gemms"; })
      .Case([](GemmOp gemm) {
        Type common = findCommonType(gemm.getA(), gemm.getB());
        return gemm.getA().getType().getElementType() == common &&
                       gemm.getB().getType().getElementType() == common
                   ? ""
                   : "tile-expand-gemms";
      })
      .Case<CountThreadsOp, ThreadReturnOp>(
          [](auto) { return "tile-converge-block"; })
      .Case([](CopyOp copy) {
        // Only a chip with TMA has an instruction for an atomic copy.
        bool isEpilogue =
            getChip(copy).tma && copy.getAtomic() == Combiner::Add &&
            copy.getTensor() &&
            copy.getDest().getType().getElementType().isF32() &&
            isMadeOfMatrices(copy.getSource().getType(), getChip(copy));
        bool isAwaitedMulticast =
            !copy.getMulticast().empty() && !copy.getBarriers();
        return (copy.getAtomic() && !isEpilogue) || isAwaitedMulticast
                   ? "tile-expand-shorthands"
                   : "";
      })
      .Case([](PrintOp print) {
        return llvm::any_of(print->getOperandTypes(), llvm::IsaPred<ShapedType>)
                   ? "tile-expand-shorthands"
                   : "";
      })
      .Default(StringRef());
}

/// The pass that should have removed `op` on the way out of `tile.simt`, or
/// nothing.
static StringRef findSimtPass(Operation *op) {
  if (isa<SimtOp>(op))
    return "tile-lower-simt";
  if (auto launch = dyn_cast<LaunchOp>(op))
    return launch.getThreads() % getChip(op).warpSize == 0 ? ""
                                                           : "tile-pad-blocks";
  if (!isOnLocal(op))
    return {};
  if (isa<ViewOp>(op))
    return "tile-flatten-locals";
  auto load = dyn_cast<LoadOp>(op);
  bool readsHostArray =
      load && !load.getArray().getParentRegion()->getParentOfType<LaunchOp>();
  return readsHostArray ? "tile-promote-locals" : "";
}

/// The first pass up to `progress` that has not seen `op`, or nothing.
static StringRef findMissingPass(Operation *op, Progress progress) {
  if (!isSpecialized(op)) {
    bool hasParameters =
        !collect<ParamOp>(op->getParentOfType<ModuleOp>()).empty();
    return isa<ParallelOp>(op) && !hasParameters ? "tile-strip-mine-loops"
                                                 : "tile-specialize";
  }
  if (StringRef pass = findSimtPass(op);
      progress >= Progress::Specialized && !pass.empty())
    return pass;
  if (StringRef pass = findExpandingPass(op);
      progress >= Progress::LaidOut && !pass.empty())
    return pass;
  if (progress >= Progress::LaidOut && !isLaidOut(op))
    return "tile-infer-layouts";
  if (progress >= Progress::Allocated && isa<SharedOp, RingOp>(op) &&
      !getPlacement(op->getResult(0)))
    return "tile-allocate-shared";
  if (progress >= Progress::Awaited && needsWait(op))
    return "tile-place-waits";
  return {};
}

LogicalResult tile::reportMissingPass(Operation *op, StringRef pass) {
  return op->emitOpError("needs --") << pass << " to run first";
}

LogicalResult tile::requireProgress(Operation *kernel, Progress progress) {
  WalkResult result = kernel->walk([&](Operation *op) -> WalkResult {
    StringRef pass = findMissingPass(op, progress);
    if (pass.empty())
      return success();
    return reportMissingPass(op, pass);
  });
  return failure(result.wasInterrupted());
}

LogicalResult
tile::forEachLaunch(ModuleOp module, Progress progress,
                    function_ref<LogicalResult(LaunchOp)> transform) {
  for (LaunchOp launch : collect<LaunchOp>(module))
    if (failed(requireProgress(launch, progress)) || failed(transform(launch)))
      return failure();
  return success();
}

LogicalResult
tile::forEachAutomaticLaunch(ModuleOp module, Progress progress,
                             function_ref<LogicalResult(LaunchOp)> transform) {
  return forEachLaunch(module, progress, [&](LaunchOp launch) {
    return launch.getManual() ? success() : transform(launch);
  });
}

LogicalResult tile::recordTarget(ModuleOp module, StringRef target) {
  const Chip *chip = target.empty() ? &getChip(module) : findChip(target);
  if (!chip)
    return emitError(module.getLoc(), describeUnknownChip(target));
  module->setAttr(kTargetAttr,
                  StringAttr::get(module.getContext(), chip->name));
  return success();
}

bool tile::holdsLaunch(Operation *root) {
  return llvm::any_of(collect<Operation *>(root),
                      llvm::IsaPred<LaunchOp, LaunchKernelOp>);
}
