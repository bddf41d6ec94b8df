//===- RegisterPrefetch.cpp - Prefetching into registers ------------------===//

#include "RegisterPrefetch.h"

#include "Producers.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/Names.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Support/Assert.h"
#include "Tile/Transforms/Utils/Allocations.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::tile;

std::string tile::findLoaderObstacle(Operation *op) {
  if (std::string obstacle = findLoopObstacle(op); !obstacle.empty())
    return obstacle;
  for (Operation &inner : *cast<ParallelOp>(op).getBody()) {
    if (auto load = dyn_cast<LoadOp>(inner)) {
      if (!isa<MemRefType>(getArrayType(load)))
        return "it also reads " + nameOf(load.getArray()) +
               ", which is not a tensor";
    } else if (auto store = dyn_cast<StoreOp>(inner)) {
      if (isa<MemRefType>(getArrayType(store)))
        return "it also stores to " + nameOf(store.getArray()) +
               ", which is not a tile";
    } else if (!isInert(&inner)) {
      return "it holds " + describeOp(&inner) +
             ", and only plain loads are prefetched";
    }
  }
  return {};
}

static void eraseDeadOps(ParallelOp loop) {
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(*loop.getBody())))
    if (isOpTriviallyDead(&op))
      op.erase();
}

ParallelOp tile::splitOffLoads(ParallelOp loader) {
  TILE_ASSERT(findLoaderObstacle(loader).empty(), "the loop is not a loader");
  Builder b(loader);
  IRMapping copies;
  auto early = cast<ParallelOp>(b.clone(*loader, copies));
  for (StoreOp store : llvm::make_early_inc_range(early.getOps<StoreOp>()))
    store.erase();

  // In reverse, since a load that only feeds a later load's indices is dead
  // once the later load has moved.
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(*loader.getBody()))) {
    if (auto load = dyn_cast<LoadOp>(op); load && !load->use_empty()) {
      b.setLoc(load.getLoc());
      Value fragment = allocateFragment(loader, b.getLoc(), loader.getExtents(),
                                        load.getType(), loader.getLayoutAttr());
      b.setInsertionPointToEnd(early.getBody());
      StoreOp::create(b, copies.lookup(load.getResult()), fragment,
                      early.getBody()->getArguments());
      load.getArrayMutable().set(fragment);
      load.getIndicesMutable().assign(loader.getBody()->getArguments());
      load.removePadAttr();
    } else if (isa<AssumeOp>(op) || isOpTriviallyDead(&op)) {
      op.erase();
    }
  }
  eraseDeadOps(early);
  return early;
}

int64_t tile::countPrefetchRegisters(ParallelOp loader) {
  int64_t bytes = 0;
  for (LoadOp load : loader.getOps<LoadOp>())
    bytes += bytesOf(getArrayType(load),
                     loader.getLayoutAttr().getValue().getRegisterCount());
  return llvm::divideCeilSigned(bytes, 4);
}
