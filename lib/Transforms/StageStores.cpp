//===- StageStores.cpp - Store accumulators through shared memory ---------===//

#include "Allocations.h"
#include "BulkCopies.h"
#include "Copies.h"
#include "Tile/Analysis/Resources.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_STAGESTORESPASS
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static void stage(LaunchOp launch, CopyOp store, bool reuseShared) {
  Value fragment = store.getSource();
  ArrayRef<int64_t> shape = store.getTile().getType().getShape();
  Type elementType = store.getDest().getType().getElementType();
  tile::Builder b(store);
  Value staging = allocateShared(launch, store.getLoc(), shape, elementType,
                                 getPlainSharedLayout(shape, elementType));
  auto fill = CopyOp::create(b, fragment, staging);
  store.getSourceMutable().set(staging);

  const Chip &chip = getChip(launch);
  std::string obstacle = chip.tma ? findTmaObstacle(store) : "";
  if (obstacle.empty() &&
      planSharedMemory(launch, reuseShared).getTotalBytes() >
          chip.sharedBytesPerBlock)
    obstacle = "shared memory has no room to stage it";
  if (obstacle.empty()) {
    tryMatrixStore(fill);
    if (chip.tma)
      convertToTma(store);
    return;
  }
  emitRemark(store.getLoc())
      << (chip.tma ? "copy does not use TMA" : "copy stores from registers")
      << ", because " << obstacle;
  store.getSourceMutable().set(fragment);
  fill.erase();
  staging.getDefiningOp()->erase();
}

static LogicalResult stageStores(LaunchOp launch, bool reuseShared) {
  for (CopyOp copy : collect<CopyOp>(launch))
    if (copy.getDest() == copy.getTensor() && !copy.getDisableTma() &&
        isMadeOfMatrices(copy.getSource()))
      stage(launch, copy, reuseShared);
  return success();
}

namespace {
struct StageStoresPass : tile::impl::StageStoresPassBase<StageStoresPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(forEachLaunch(
            getOperation(), Progress::LaidOut,
            [&](LaunchOp launch) { return stageStores(launch, reuseShared); })))
      signalPassFailure();
  }
};
} // namespace
