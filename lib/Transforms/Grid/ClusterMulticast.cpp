//===- ClusterMulticast.cpp - Cluster multicast of TMA loads --------------===//

#include "Tile/Analysis/Integers.h"
#include "Tile/Analysis/Resources.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Selection/BulkCopies.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CLUSTERMULTICASTPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Splits the box of a load that has only one, so that each block fetches half.
static void halveBox(LaunchOp launch, TmaLoadOp load) {
  auto old = load.getMap().getDefiningOp<TensorMapOp>();
  SharedType tile = load.getTile().getType();
  TensorMapType map = load.getMap().getType();
  SmallVector<int64_t> box(map.getBox());
  int64_t &rows = box[load.getAlong().front()];
  if (!old || llvm::product_of(box) != tile.getNumElements() ||
      tile.getRank() < 2 || rows % 2 != 0 ||
      getSharedBytes(tile) / 2 % tile.getLayout().getValue().getAlignment() !=
          0)
    return;
  rows /= 2;
  load.getMapMutable().set(
      getTensorMap(launch, old.getLoc(), old.getTensor(),
                   TensorMapType::get(map.getContext(), box,
                                      map.getElementType(), map.getSwizzle())));
  if (old->use_empty())
    old.erase();
}

/// A cluster takes longer to start, and its blocks wait for each other. One
/// wave loads too little to make up for that.
static bool isOneWave(LaunchOp launch) {
  std::optional<double> blocks = countKnownBlocks(launch);
  return blocks &&
         *blocks <= static_cast<double>(getChip(launch).card.multiprocessors);
}

/// A load can be multicast to a cluster of two blocks if:
///
/// 1. the blocks' points always differ along the same single dimension;
/// 2. their producers take the same path, and so fill the same slots;
/// 3. the load's indices are the same in both.
static LogicalResult applyMulticast(LaunchOp launch) {
  SmallVector<PersistentOp> loops = collect<PersistentOp>(launch);
  if (loops.empty() || launch.getCluster() || getUnevenDim(launch) ||
      getChip(launch).maxClusterBlocks < 2)
    return success();
  bool spansRows = launch.getStaticPanel() != 0 &&
                   launch.getPanelOrder() == PanelOrder::Rows;
  unsigned dim = spansRows ? 1 : 0;
  PersistentOp producer = loops.back();
  SlopeAnalysis slopes(producer, producer.getBody()->getArgument(dim));

  SmallVector<TmaLoadOp> loads;
  for (Operation *op : collect<Operation *>(producer)) {
    if (isa<scf::ForOp, scf::IfOp>(op) &&
        slopes.getTrendOfControl(op) != Trend::Constant)
      return success();
    auto load = dyn_cast<TmaLoadOp>(op);
    if (load && isa<ProduceOp>(op->getParentOp()) &&
        op->getParentOfType<scf::ForOp>() !=
            launch->getParentOfType<scf::ForOp>() &&
        llvm::all_of(load.getOrigin(),
                     [&](Value each) { return slopes.getSlope(each) == 0; }))
      loads.push_back(load);
  }
  int64_t extent = getConstantIntValue(launch.getGrid()[dim]).value_or(0);
  if (loads.empty() || extent == 1 || isOneWave(launch))
    return success();
  auto decline = [&](const Twine &reason) {
    remarkMissed(loads.front().getLoc(), topic::kMulticast,
                 "multicast is not applied, because " + reason +
                     ", and pairs need an even number");
    return success();
  };
  if (extent % 2 != 0)
    return decline(llvm::formatv("the grid has {0} blocks along dimension {1}",
                                 extent, dim));
  if (launch.getStaticPanel() % 2 != 0)
    return decline("a panel is " + Twine(launch.getStaticPanel()) +
                   " blocks wide");

  SmallVector<int64_t> cluster(launch.getGrid().size(), 1);
  cluster[dim] = 2;
  launch.setCluster(cluster);
  for (TmaLoadOp load : loads) {
    halveBox(launch, load);
    load.setMulticast(true);
    remarkApplied(load.getLoc(), topic::kMulticast,
                  "cluster multicast: two blocks share this load");
  }
  return success();
}

namespace {
struct ClusterMulticastPass
    : tile::impl::ClusterMulticastPassBase<ClusterMulticastPass> {
  void runOnOperation() override {
    if (failed(forEachAutomaticLaunch(getOperation(), Progress::LaidOut,
                                      applyMulticast)))
      signalPassFailure();
  }
};
} // namespace
