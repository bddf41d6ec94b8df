//===- StageStores.cpp - Store accumulators through shared memory ---------===//

#include "Tile/Analysis/Names.h"
#include "Tile/Analysis/Resources.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Epilogue/Epilogues.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Selection/BulkCopies.h"
#include "Tile/Transforms/Utils/Allocations.h"
#include "Tile/Transforms/Utils/Copies.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_STAGESTORESPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {
class Stager {
public:
  Stager(LaunchOp launch, bool reuseShared)
      : launch(launch), chip(getChip(launch)), reuseShared(reuseShared),
        budget(getSharedBudget(launch, reuseShared)) {}

  /// More buffers are better, but not at the cost of a block on each SM.
  bool stageInPieces(CopyOp store) {
    SharedType one = getPieceStaging(store, 1);
    if (!one)
      return false;
    int64_t pieces =
        store.getSource().getType().getNumElements() / one.getNumElements();
    for (int64_t buffers = std::min(pieces, kMostBuffers); buffers > 1;
         --buffers)
      if (stageInPieces(store, buffers, budget))
        return true;
    return stageInPieces(store, 1, chip.sharedBytesPerBlock);
  }

  void stageWhole(CopyOp store) {
    Value fragment = store.getSource();
    SharedType type = getWholeStaging(store);
    tile::Builder b(store);
    Value staging = allocate(store, type);
    auto fill = CopyOp::create(b, fragment, staging);
    store.getSourceMutable().set(staging);

    std::string obstacle = chip.tma ? findTmaObstacle(store, type) : "";
    std::string shortage = findSharedMemoryObstacle(launch, countBytes());
    if (obstacle.empty() && shortage.empty()) {
      tryMatrixStore(fill);
      if (chip.tma)
        convertToTma(store);
      return;
    }
    if (!obstacle.empty())
      remarkMissed(store.getLoc(), topic::kTma,
                   "copy does not use TMA, because " + obstacle);
    else
      remarkMissed(store.getLoc(), topic::kStageStores,
                   "copy stores from registers, because to stage " +
                       nameOf(fragment) + " " + shortage);
    store.getSourceMutable().set(fragment);
    fill.erase();
    staging.getDefiningOp()->erase();
  }

private:
  static constexpr int64_t kMostBuffers = 4;

  Value allocate(CopyOp store, SharedType type) const {
    return allocateShared(launch, store.getLoc(), type.getShape(),
                          type.getElementType(), type.getLayout());
  }

  int64_t countBytes() const {
    return planSharedMemory(launch, reuseShared).getTotalBytes();
  }

  /// A role's stores share its buffers, if they have the same pieces.
  bool stageInPieces(CopyOp store, int64_t buffers, int64_t limit) {
    SharedType type = getPieceStaging(store, buffers);
    Value &known = buffersByKind[{type, getTeamBody(store)}];
    Value staging = known ? known : allocate(store, type);
    Coordinates box = {StorePiecesOp::kRows, type.getDimSize(1)};
    Value map = getTensorMap(
        store,
        SharedType::get(box, type.getElementType(),
                        getPlainSharedLayout(box, type.getElementType())));
    tile::Builder b(store);
    auto pieces = StorePiecesOp::create(
        b, store.getSource(), staging, map, store.getOrigin(),
        store.getTensorDims(), store.getAtomic().has_value());
    if (countBytes() <= limit) {
      remarkApplied(store.getLoc(), topic::kStorePieces,
                    "each warp stores its part through " + Twine(buffers) +
                        (buffers == 1 ? " buffer" : " buffers") +
                        " of its own");
      known = staging;
      replaceByTmaStore(store, pieces);
      return true;
    }
    pieces.erase();
    for (Value unused : {staging, map})
      if (unused.use_empty())
        unused.getDefiningOp()->erase();
    return false;
  }

  LaunchOp launch;
  const Chip &chip;
  bool reuseShared;
  int64_t budget;
  DenseMap<std::pair<Type, Block *>, Value> buffersByKind;
};
} // namespace

static LogicalResult stageStores(LaunchOp launch, bool reuseShared,
                                 bool pieces) {
  Stager stager(launch, reuseShared);
  for (CopyOp store : findEpilogues(launch))
    if (!(pieces && stager.stageInPieces(store)) && !store.getAtomic())
      stager.stageWhole(store);
  return success();
}

namespace {
struct StageStoresPass : tile::impl::StageStoresPassBase<StageStoresPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(forEachLaunch(getOperation(), Progress::LaidOut,
                             [&](LaunchOp launch) {
                               return stageStores(launch, reuseShared, pieces);
                             })))
      signalPassFailure();
  }
};
} // namespace
