//===- RegisterPrefetch.cpp - Loads that run ahead in registers -----------===//

#include "RegisterPrefetch.h"

#include "Tile/Analysis/Elements.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Transforms/Utils/Allocations.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::isLoader(Operation *op) {
  auto loop = dyn_cast<ParallelOp>(op);
  return loop && loop.getLayout() &&
         llvm::all_of(*loop.getBody(), [](Operation &inner) {
           if (isa<LoadOp>(inner))
             return isa<MemRefType>(getArrayType(&inner));
           return isa<StoreOp>(inner) ? isa<SharedType>(getArrayType(&inner))
                                      : isMemoryEffectFree(&inner);
         });
}

static void eraseDeadOps(ParallelOp loop) {
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(*loop.getBody())))
    if (isOpTriviallyDead(&op))
      op.erase();
}

ParallelOp tile::splitOffLoads(ParallelOp loader) {
  Builder b(loader);
  IRMapping copies;
  auto early = cast<ParallelOp>(b.clone(*loader, copies));
  for (StoreOp store : llvm::make_early_inc_range(early.getOps<StoreOp>()))
    store.erase();

  // A load that only gives a later one its indices is dead once that has gone.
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
    } else if (isOpTriviallyDead(&op)) {
      op.erase();
    }
  }
  eraseDeadOps(early);
  return early;
}

int64_t tile::countStagingRegisters(ParallelOp loader) {
  int64_t bytes = 0;
  for (LoadOp load : loader.getOps<LoadOp>())
    bytes += getElementBytes(getArrayType(load)) *
             loader.getLayoutAttr().getValue().getRegisterCount();
  return llvm::divideCeilSigned(bytes, 4);
}
