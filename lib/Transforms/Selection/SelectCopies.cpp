//===- SelectCopies.cpp - Choose each copy's instruction ------------------===//

#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Debug.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Selection/BulkCopies.h"
#include "Tile/Transforms/Utils/AsyncCopies.h"
#include "Tile/Transforms/Utils/Copies.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SELECTCOPIESPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

#define DEBUG_TYPE "tile-select-copies"

TILE_STATISTIC(numTma, "Copies by TMA");
TILE_STATISTIC(numRefused, "Copies that TMA cannot do");

static LogicalResult selectCopies(LaunchOp launch, bool useTma) {
  selectAsyncCopies(launch);
  for (CopyOp copy : collect<CopyOp>(launch)) {
    if (!copy.getTensor()) {
      tryMatrixStore(copy);
      continue;
    }
    if (!useTma && failed(refuseIfMulticast(copy, "TMA is switched off")))
      return failure();
    if (!useTma || !getChip(launch).tma || copy.getDisableTma() ||
        !isa<SharedType>(copy.getTile().getType()))
      continue;
    std::string obstacle =
        findTmaObstacle(copy, cast<SharedType>(copy.getTile().getType()));
    TILE_LOG(copy.getLoc())
        << (obstacle.empty() ? "TMA" : "no TMA: ") << obstacle;
    ++(obstacle.empty() ? numTma : numRefused);
    if (obstacle.empty())
      convertToTma(copy);
    else if (failed(refuseIfMulticast(copy, obstacle)))
      return failure();
    else
      remarkMissed(copy.getLoc(), topic::kTma,
                   "copy does not use TMA, because " + obstacle);
  }
  return success();
}

namespace {
struct SelectCopiesPass : tile::impl::SelectCopiesPassBase<SelectCopiesPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(forEachLaunch(
            getOperation(), Progress::LaidOut,
            [&](LaunchOp launch) { return selectCopies(launch, tma); })))
      signalPassFailure();
  }
};
} // namespace
