//===- OverlapLaunches.cpp - Programmatic dependent launch ----------------===//

#include "Tile/Analysis/ConstantTensors.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/Names.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::tile {
#define GEN_PASS_DEF_OVERLAPLAUNCHESPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// The bytes of tensors that a block reaches through `op`, at most.
static double countBytes(Operation *op) {
  double bytes = 0;
  if (isElementAccess(op) && isa<MemRefType>(getArrayType(op)))
    bytes = static_cast<double>(bytesOf(getArrayType(op), 1));
  else if (llvm::any_of(op->getOperandTypes(),
                        llvm::IsaPred<MemRefType, TensorMapType>))
    for (Type type : op->getOperandTypes())
      if (auto tile = dyn_cast<ShapedType>(type);
          isa<SharedType, FragmentType>(type))
        bytes = static_cast<double>(bytesOf(tile, tile.getNumElements()));
  for (op = op->getParentOp(); bytes != 0 && !isa<LaunchOp>(op);
       op = op->getParentOp())
    if (auto parallel = dyn_cast<ParallelOp>(op)) {
      bytes *= static_cast<double>(llvm::product_of(parallel.getExtents()));
    } else if (auto loop = dyn_cast<LoopLikeOpInterface>(op)) {
      std::optional<APInt> count = loop.getStaticTripCount();
      bytes *= count ? count->roundToDouble() : INFINITY;
    }
  return bytes;
}

/// A dependent launch halves the rate at which blocks can start, to about one a
/// nanosecond. Says why it may cost more than it saves, or nothing.
static std::string findObstacle(LaunchOp launch) {
  constexpr double kLeastBytes = 8192;
  constexpr double kFewBlocks = 1024;
  if (Value tensor = findLoadsBehindStores(launch))
    return "a loop's loads of " + nameOf(tensor) +
           " would then wait for its stores";
  double blocks = 1;
  for (Value extent : launch.getGrid())
    blocks *=
        static_cast<double>(getConstantIntValue(extent).value_or(INT32_MAX));
  double bytes = 0;
  launch.walk([&](Operation *op) { bytes += countBytes(op); });
  if (blocks <= kFewBlocks || bytes >= kLeastBytes)
    return {};
  return "the grid may be large, and a block moves only " +
         llvm::itostr(static_cast<int64_t>(bytes)) + " bytes";
}

static LogicalResult overlapLaunches(LaunchOp launch) {
  if (!getChip(launch).overlapsLaunches ||
      !collect<AwaitLaunchOp>(launch).empty())
    return success();
  if (std::string obstacle = findObstacle(launch); !obstacle.empty()) {
    remarkMissed(
        launch.getLoc(), topic::kOverlapLaunches,
        "the kernel starts only when the one before it has ended, because " +
            obstacle);
    return success();
  }
  auto b = OpBuilder::atBlockBegin(launch.getBody());
  AwaitLaunchOp::create(b, launch.getLoc());
  remarkApplied(launch.getLoc(), topic::kOverlapLaunches,
                "the kernel may start while the one before it is ending");
  return success();
}

namespace {
struct OverlapLaunchesPass
    : tile::impl::OverlapLaunchesPassBase<OverlapLaunchesPass> {
  void runOnOperation() override {
    if (failed(forEachLaunch(getOperation(), Progress::Specialized,
                             overlapLaunches)))
      signalPassFailure();
  }
};
} // namespace
