//===- RegisterPrefetch.cpp - Prefetching into registers ------------------===//

#include "RegisterPrefetch.h"

#include "Producers.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/Names.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Support/Assert.h"
#include "Tile/Transforms/Utils/Allocations.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SmallBitVector.h"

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

/// Adds the ops of `loop` that compute `value`, definitions first, and marks
/// the variables that they use. Fails unless they only compute, and load
/// tensors.
static LogicalResult addSlice(Value value, ParallelOp loop,
                              SetVector<Operation *> &slice,
                              llvm::SmallBitVector &variables) {
  if (value.getParentBlock() != loop.getBody())
    return success();
  if (auto variable = dyn_cast<BlockArgument>(value)) {
    variables.set(variable.getArgNumber());
    return success();
  }
  Operation *op = value.getDefiningOp();
  if (slice.contains(op))
    return success();
  bool loadsTensor = isa<LoadOp>(op) && isa<MemRefType>(getArrayType(op)) &&
                     !mayWrite(loop, Memory::of(op->getOperand(0)));
  if (op->getNumRegions() != 0 || !(loadsTensor || isMemoryEffectFree(op)) ||
      llvm::any_of(op->getOperands(), [&](Value operand) {
        return failed(addSlice(operand, loop, slice, variables));
      }))
    return failure();
  slice.insert(op);
  return success();
}

ParallelOp tile::splitOffSmallLoad(LoadOp load) {
  auto loop = cast<ParallelOp>(load->getParentOp());
  SetVector<Operation *> slice;
  llvm::SmallBitVector used(loop.getExtents().size());
  if (failed(addSlice(load, loop, slice, used)) || used.none())
    return nullptr;
  auto dims = llvm::to_vector_of<int>(used.set_bits());
  FragmentLayout layout = loop.getLayoutAttr().getValue().project(dims);
  if (layout.getRegisterCount() > kFewElements)
    return nullptr;

  auto shape = llvm::map_to_vector(
      dims, [&](int dim) { return loop.getExtents()[dim]; });
  auto variables = llvm::map_to_vector(
      dims, [&](int dim) -> Value { return loop.getBody()->getArgument(dim); });
  Builder b(load.getLoc(), loop);
  auto attribute = FragmentLayoutAttr::get(b.getContext(), layout);
  Value fragment =
      allocateFragment(loop, b.getLoc(), shape, load.getType(), attribute);
  ParallelOp loader = b.parallel(shape, [&](ValueRange at) {
    IRMapping copies;
    copies.map(variables, at);
    for (Operation *op : slice)
      b.clone(*op, copies);
    StoreOp::create(b, copies.lookup(load.getResult()), fragment, at);
  });
  loader.setLayoutAttr(attribute);
  load.getArrayMutable().set(fragment);
  load.getIndicesMutable().assign(variables);
  load.removePadAttr();
  eraseDeadOps(loop);
  return loader;
}

int64_t tile::countPrefetchRegisters(ParallelOp loader) {
  int64_t bytes = 0;
  for (LoadOp load : loader.getOps<LoadOp>())
    bytes += bytesOf(getArrayType(load),
                     loader.getLayoutAttr().getValue().getRegisterCount());
  return llvm::divideCeilSigned(bytes, 4);
}
