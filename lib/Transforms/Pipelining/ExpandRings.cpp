//===- ExpandRings.cpp - Multi-buffer prefetched tiles --------------------===//

#include "MultiBuffering.h"
#include "Producers.h"
#include "Tile/Analysis/Names.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Debug.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tile {
#define GEN_PASS_DEF_EXPANDRINGSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

#define DEBUG_TYPE "tile-expand-rings"

TILE_STATISTIC(numRings, "Rings");

using Loads = SmallVector<Operation *>;

namespace {
class RingExpander {
public:
  explicit RingExpander(LaunchOp launch) : launch(launch) {}

  void expand(PipelinedOp loop) {
    llvm::MapVector<std::pair<Operation *, int>, Loads> groups;
    for (Operation *load : collect<Operation *>(loop))
      if (load->hasAttr(kPrefetchAttr) && getLoadedTile(load) &&
          load->getParentOfType<PipelinedOp>() == loop)
        groups[{findConsumer(load), isa<ParallelOp>(load)}].push_back(load);
    for (const Loads &loads : llvm::make_second_range(groups))
      expand(loop, loads);
  }

private:
  struct Ring {
    Value ring;
    SmallVector<Value> tiles;
    SmallVector<Operation *> loops;
  };

  void expand(PipelinedOp loop, const Loads &loads) {
    auto tiles = llvm::map_to_vector(
        loads, [](Operation *load) { return getLoadedTile(load)->get(); });
    auto distance = loads.front()->getAttrOfType<IntegerAttr>(kPrefetchAttr);
    Value ring = getRing(loop, tiles, distance.getInt() + 1,
                         isa<ParallelOp>(loads.front()));
    TILE_LOG(loop.getLoc())
        << distance.getInt() + 1 << " slots for " << nameOf(ring)
        << (isFilledByThreads(ring) ? ", filled by threads"
                                    : ", filled by TMA");
    routeThroughRing(ring, loads, loop)->setAttr(kPrefetchAttr, distance);
  }

  /// A ring is first in, first out, so loops can share one unless they are
  /// nested.
  Value getRing(PipelinedOp loop, ArrayRef<Value> tiles, int64_t slots,
                bool isByThreads) {
    auto type = RingType::get(loop.getContext(), slots,
                              llvm::to_vector(ValueRange(tiles).getTypes()));
    for (Ring &known : rings)
      if (known.ring.getType() == type && known.tiles == tiles &&
          isFilledByThreads(known.ring) == isByThreads &&
          llvm::none_of(known.loops, [&](Operation *other) {
            return loop->isAncestor(other);
          })) {
        known.loops.push_back(loop);
        return known.ring;
      }
    auto b = OpBuilder::atBlockBegin(launch.getBody());
    Location loc = b.getFusedLoc(
        llvm::map_to_vector(tiles, [](Value tile) { return tile.getLoc(); }));
    rings.push_back({RingOp::create(b, loc, type, isByThreads, IntegerAttr()),
                     llvm::to_vector(tiles),
                     {loop}});
    ++numRings;
    return rings.back().ring;
  }

  LaunchOp launch;
  SmallVector<Ring> rings;
};
} // namespace

static LogicalResult expandRings(LaunchOp launch) {
  RingExpander expander(launch);
  for (PipelinedOp loop : collect<PipelinedOp>(launch))
    expander.expand(loop);
  for (SharedOp tile : collect<SharedOp>(launch))
    if (tile->use_empty())
      tile.erase();
  return success();
}

namespace {
struct ExpandRingsPass : tile::impl::ExpandRingsPassBase<ExpandRingsPass> {
  void runOnOperation() override {
    if (failed(
            forEachLaunch(getOperation(), Progress::Specialized, expandRings)))
      signalPassFailure();
  }
};
} // namespace
