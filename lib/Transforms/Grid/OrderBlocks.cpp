//===- OrderBlocks.cpp - Choose the block swizzling -----------------------===//

#include "Tile/Analysis/Integers.h"
#include "Tile/Analysis/Resources.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace mlir::tile {
#define GEN_PASS_DEF_ORDERBLOCKSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static bool markUnevenDim(LaunchOp launch) {
  for (PipelinedOp loop : collect<PipelinedOp>(launch))
    for (BlockArgument index : launch.getBody()->getArguments()) {
      Trend trend = SlopeAnalysis(loop, index).getTrendOfControl(loop);
      if (trend != Trend::Rising && trend != Trend::Falling)
        continue;
      launch->setAttr(
          trend == Trend::Rising ? kRisesAttr : kFallsAttr,
          OpBuilder(launch).getI64IntegerAttr(index.getArgNumber()));
      remarkApplied(loop.getLoc(), topic::kBalanceBlocks,
                    "blocks are ordered by the length of this loop");
      return true;
    }
  return false;
}

/// The bytes of an iteration's loads that depend on the block index `own` and
/// not on `same`.
static int64_t countBytesLoadedBy(LaunchOp launch, Value own, Value same) {
  int64_t bytes = 0;
  auto add = [&](Operation *load, ValueRange origin, Type tile) {
    auto varies = [&](Value index) {
      return llvm::any_of(origin, [&](Value each) {
        return SlopeAnalysis(load, index).getSlope(each) != 0;
      });
    };
    if (load->getParentOfType<PipelinedOp>() && isa<SharedType>(tile) &&
        varies(own) && !varies(same))
      bytes += getSharedBytes(tile);
  };
  for (TmaLoadOp load : collect<TmaLoadOp>(launch))
    add(load, load.getOrigin(), load.getTile().getType());
  for (CopyOp copy : collect<CopyOp>(launch))
    if (copy.getSource() == copy.getTensor())
      add(copy, copy.getOrigin(), copy.getDest().getType());
  return bytes;
}

/// Neighbours across a panel share the larger tile. The panel's breadth is
/// even, so that they can form clusters for multicast.
static void choosePanels(LaunchOp launch) {
  Value x = launch.getBody()->getArgument(0);
  Value y = launch.getBody()->getArgument(1);
  int64_t ofRow = countBytesLoadedBy(launch, y, x);
  int64_t ofColumn = countBytesLoadedBy(launch, x, y);
  if (ofRow == 0 || ofColumn == 0)
    return;
  auto isOdd = [&](int dim) {
    return getConstantIntValue(launch.getGrid()[dim]).value_or(0) % 2 != 0;
  };
  bool spansRows = isOdd(0) == isOdd(1) ? ofColumn >= ofRow : isOdd(0);

  // A wave of b by n / b blocks loads b * across + n / b * along bytes.
  auto across = static_cast<double>(spansRows ? ofRow : ofColumn);
  auto along = static_cast<double>(spansRows ? ofColumn : ofRow);
  auto wave = static_cast<double>(getChip(launch).card.multiprocessors);
  auto best = static_cast<uint64_t>(std::sqrt(2 * wave * along / across));
  uint64_t breadth = llvm::bit_floor(std::max<uint64_t>(best, 2));
  launch.setPanelOrder(spansRows ? PanelOrder::Rows : PanelOrder::Columns);
  launch.setStaticPanel(breadth);
  remarkApplied(launch.getLoc(), topic::kGroupBlocks,
                "blocks run in panels of " + Twine(breadth) + " " +
                    stringifyPanelOrder(launch.getPanelOrder()));
}

static LogicalResult orderBlocks(LaunchOp launch, bool panels, bool balance) {
  if (launch.getStaticPanel() != 0 || launch.getCluster() ||
      (balance && markUnevenDim(launch)))
    return success();
  if (panels && launch.getGrid().size() > 1)
    choosePanels(launch);
  return success();
}

namespace {
struct OrderBlocksPass : tile::impl::OrderBlocksPassBase<OrderBlocksPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(forEachLaunch(getOperation(), Progress::Specialized,
                             [&](LaunchOp launch) {
                               return orderBlocks(launch, panels, balance);
                             })))
      signalPassFailure();
  }
};
} // namespace
