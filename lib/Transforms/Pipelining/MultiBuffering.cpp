//===- MultiBuffering.cpp - Multi-buffering of loads in a ring ------------===//

#include "MultiBuffering.h"

#include "Producers.h"
#include "Tile/Analysis/LiveRanges.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Assert.h"

using namespace mlir;
using namespace mlir::tile;

Operation *tile::findConsumer(Operation *load) {
  Value tile = getLoadedTile(load)->get();
  auto usesTile = [&](Operation &op) {
    return llvm::any_of(tile.getUsers(),
                        [&](Operation *user) { return op.isAncestor(user); });
  };
  auto later = llvm::make_range(++load->getIterator(), load->getBlock()->end());
  auto found = llvm::find_if(later, usesTile);
  if (found == later.end())
    return load;
  // A gemm's slices stand just before it.
  while (isa<SliceOp>(found->getPrevNode()))
    --found;
  return &*found;
}

ProduceOp tile::routeThroughRing(Value ring, ArrayRef<Operation *> loads,
                                 Operation *scope) {
  TILE_ASSERT(loads.size() == cast<RingType>(ring.getType()).getTiles().size(),
              "each tile of a slot needs one load");
  Operation *consumer = findConsumer(loads.front());
  Builder b(loads.back());
  auto produce = ProduceOp::create(b, ring);
  Block &fill = produce.getRegion().emplaceBlock();
  SmallVector<Value> tiles;
  for (Operation *load : loads) {
    TILE_ASSERT(load->getBlock() == produce->getBlock(),
                "the loads of a slot run under one condition");
    load->removeAttr(kPrefetchAttr);
    load->moveBefore(&fill, fill.end());
    OpOperand &tile = *getLoadedTile(load);
    TILE_ASSERT(tile.get().getType() ==
                    cast<RingType>(ring.getType()).getTiles()[tiles.size()],
                "the slot has another type than the tile");
    tiles.push_back(tile.get());
    tile.set(fill.addArgument(tile.get().getType(), load->getLoc()));
  }

  if (consumer == loads.front())
    b.setInsertionPointAfter(produce);
  else
    b.setInsertionPoint(consumer);
  auto consume = ConsumeOp::create(b, ValueRange(tiles).getTypes(), ring);
  Operation *last = consume;
  for (auto [tile, version] : llvm::zip_equal(tiles, consume.getTiles())) {
    tile.replaceUsesWithIf(version, [&](OpOperand &use) {
      return scope->isAncestor(use.getOwner());
    });
    Operation *user = findLastUser(*consume->getBlock(), version);
    if (user && last->isBeforeInBlock(user))
      last = user;
  }
  b.setInsertionPointAfter(last);
  ReleaseOp::create(b, ring, /*keep=*/0);
  return produce;
}
