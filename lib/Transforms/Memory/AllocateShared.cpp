//===- AllocateShared.cpp - Place shared tiles in one arena ---------------===//

#include "Tile/Analysis/Names.h"
#include "Tile/Analysis/Resources.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Debug.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ScopedPrinter.h"

namespace mlir::tile {
#define GEN_PASS_DEF_ALLOCATESHAREDPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

#define DEBUG_TYPE "tile-allocate-shared"

TILE_STATISTIC(numBytes, "Bytes of shared memory");
TILE_STATISTIC(numTileBytes, "Bytes of tiles, before they share any");

static std::string describe(SharedType tile) {
  auto extents = llvm::map_range(tile.getShape(), llvm::itostr);
  return llvm::join(extents, "x") + "x" +
         llvm::to_string(tile.getElementType());
}

static void listTiles(InFlightDiagnostic &error, Value allocation) {
  auto ring = dyn_cast<RingType>(allocation.getType());
  if (!ring) {
    auto tile = cast<SharedType>(allocation.getType());
    error.attachNote(allocation.getLoc())
        << describe(tile) << " takes " << getSharedBytes(tile) << " bytes";
    return;
  }
  for (auto [index, tile] : llvm::enumerate(ring.getTiles())) {
    error.attachNote(allocation.getDefiningOp<RingOp>().getLocOfTile(index))
        << describe(cast<SharedType>(tile)) << " in " << ring.getSlots()
        << " stages takes " << ring.getSlots() * getSharedBytes(tile)
        << " bytes";
  }
}

static LogicalResult allocate(LaunchOp launch, bool reuse) {
  const Chip &chip = getChip(launch);
  SharedMemoryPlan plan = planSharedMemory(launch, reuse);
  if (plan.getTotalBytes() > chip.sharedBytesPerBlock) {
    InFlightDiagnostic error =
        emitError(launch.getLoc())
        << "the kernel needs " << plan.getTotalBytes()
        << " bytes of shared memory, but the limit on " << chip.name << " is "
        << chip.sharedBytesPerBlock << "; use smaller tiles or fewer stages";
    for (auto [allocation, offset] : plan.offsets)
      listTiles(error, allocation);
    if (plan.barrierBytes != 0)
      error.attachNote() << "barriers take " << plan.barrierBytes << " bytes";
    return error;
  }
  for (auto [allocation, offset] : plan.offsets) {
    int64_t bytes = getSharedBytes(allocation.getType());
    TILE_LOG(allocation.getLoc())
        << "bytes " << offset << " to " << offset + bytes << ": "
        << nameOf(allocation);
    numTileBytes += bytes;
    if (auto tile = allocation.getDefiningOp<SharedOp>())
      tile.setOffset(offset);
    else
      allocation.getDefiningOp<RingOp>().setOffset(offset);
  }
  numBytes += plan.getTotalBytes();
  launch->setAttr(kSharedBytesAttr,
                  OpBuilder(launch).getI64IntegerAttr(plan.arenaBytes));
  return success();
}

namespace {
struct AllocateSharedPass
    : tile::impl::AllocateSharedPassBase<AllocateSharedPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(forEachLaunch(
            getOperation(), Progress::LaidOut,
            [&](LaunchOp launch) { return allocate(launch, reuseShared); })))
      signalPassFailure();
  }
};
} // namespace
