//===- DirectCopies.cpp - Loops that can copy asynchronously --------------===//

#include "Tile/Analysis/DirectCopies.h"
#include "Tile/Analysis/Names.h"
#include "Tile/Analysis/Runs.h"
#include "Tile/Dialect/Internals.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;

/// Whether the runs of each warp's lanes follow one another in the tile.
static bool fillsByWarps(StoreOp store, int64_t length) {
  auto loop = dyn_cast<ParallelOp>(store->getParentOp());
  if (!loop || !llvm::equal(getIndices(store), loop.getBody()->getArguments()))
    return false;
  const FragmentLayout &layout = loop.getLayoutAttr().getValue();
  Digits registers(layout.getRegisters());
  Digits threads(layout.getThreads());
  Digits piece = take(registers, length);
  piece.append(take(threads, getChip(store).warpSize));
  auto tile = cast<SharedType>(getArrayType(store));
  return layout.fits(tile.getShape()) && !layout.hasReplicas() &&
         spansTile(store) &&
         startsWith(tile.getLayout().getValue().getDigits(),
                    canonicalize(piece));
}

/// A warp that fills a stretch together cannot leave a run to one thread.
static RunShape getLoadedRun(LoadOp load) {
  return RunShape::of(load, 1,
                      getChip(load).asyncCopy->fillsByWarps
                          ? RunAlignment::Assumed
                          : RunAlignment::Tested);
}

/// Looks through a select between a load and zero.
static DirectCopy takeApart(StoreOp store) {
  Value stored = store.getValue();
  auto mask = stored.getDefiningOp<arith::SelectOp>();
  if (mask && mask->hasOneUse() && mask->getBlock() == store->getBlock() &&
      !getChip(store).asyncCopy->fillsByWarps)
    for (int arm : {1, 2})
      if (TypedAttr other;
          matchPattern(mask->getOperand(3 - arm), m_Constant(&other)) &&
          isZeroBits(other))
        return {mask->getOperand(arm).getDefiningOp<LoadOp>(), store, mask};
  return {stored.getDefiningOp<LoadOp>(), store, {}};
}

/// The elements that one copy can move.
static int64_t getCommonRun(LoadOp load, StoreOp store) {
  RunShape from = getLoadedRun(load);
  RunShape to = RunShape::of(store, 1, RunAlignment::Assumed);
  return from.step == 1 && to.step == 1 ? std::min(from.length, to.length) : 1;
}

/// What `store` stores, if that is no load's result.
static std::string describeComputedValue(StoreOp store) {
  Value source = store.getValue();
  while (auto cast = source.getDefiningOp<CastOpInterface>()) {
    if (cast->getNumOperands() != 1 || cast->getBlock() != store->getBlock())
      break;
    source = cast->getOperand(0);
  }
  if (source.getDefiningOp<LoadOp>())
    return llvm::formatv(
        "it converts {0} to {1}; copy to a shared tile of {0} first",
        source.getType(), store.getValue().getType());
  Operation *op = store.getValue().getDefiningOp();
  return op ? llvm::formatv("it stores the result of '{0}', and an "
                            "asynchronous copy cannot compute",
                            op->getName())
                  .str()
            : "what it stores is not loaded from a tensor";
}

static std::string findStoreObstacle(StoreOp store) {
  const Chip &chip = getChip(store);
  if (!chip.asyncCopy)
    return chip.name.str() + " has no asynchronous copy";
  if (!isa<SharedType>(getArrayType(store)))
    return "it stores to " + nameOf(store.getArray()) +
           ", which is not a shared tile";
  LoadOp load = takeApart(store).load;
  if (!load)
    return describeComputedValue(store);
  auto tensor = dyn_cast<MemRefType>(getArrayType(load));
  if (!tensor)
    return "it copies from " + nameOf(load.getArray()) +
           ", which is not a tensor";
  if (load->getBlock() != store->getBlock())
    return "the load from " + nameOf(load.getArray()) +
           " is outside its parallel loop";
  if (!load->hasOneUse())
    return "it also computes with the element of " + nameOf(load.getArray()) +
           " that it copies";
  if (!isZeroBits(load.getPadAttr()))
    return llvm::formatv("its pad value is {0}, and an asynchronous copy pads "
                         "only with zero bits",
                         load.getPadAttr());

  int64_t length = getCommonRun(load, store);
  if (length == 1 && !tensor.isLastDimUnitStride())
    return "the last stride of " + nameOf(load.getArray()) +
           " is not known to be 1";
  int64_t bytes = bytesOf(tensor, length);
  if (bytes < chip.asyncCopy->minBytes) {
    std::string cause = getLoadedRun(load).length == length
                            ? explainShortRun(load)
                            : "the layout of " + nameOf(store.getArray()) +
                                  " keeps no more of a row together";
    return llvm::formatv("a thread copies {0} bytes at a time, and an "
                         "asynchronous copy needs {1}{2}{3}",
                         bytes, chip.asyncCopy->minBytes,
                         cause.empty() ? "" : ": ", cause);
  }
  if (chip.asyncCopy->fillsByWarps && !fillsByWarps(store, length))
    return "a warp does not fill one contiguous stretch of " +
           nameOf(store.getArray());
  return {};
}

std::string DirectCopy::findObstacle(ParallelOp loop) {
  StoreOp only;
  for (Operation &op : *loop.getBody()) {
    if (isa<LoadOp>(op) || isInert(&op))
      continue;
    auto store = dyn_cast<StoreOp>(op);
    if (!store)
      return "it holds " + describeOp(&op) +
             ", and an asynchronous copy only loads and stores";
    if (only)
      return "it has a second store, to " + nameOf(store.getArray()) +
             "; give each store a loop of its own";
    only = store;
  }
  return only ? findStoreObstacle(only) : "it stores nothing";
}

std::optional<DirectCopy> DirectCopy::match(ParallelOp loop) {
  if (!findObstacle(loop).empty())
    return std::nullopt;
  DirectCopy copy = takeApart(*loop.getOps<StoreOp>().begin());
  copy.length = getCommonRun(copy.load, copy.store);
  return copy;
}
