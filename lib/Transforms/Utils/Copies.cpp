//===- Copies.cpp - Copies as loops, and their layouts --------------------===//

#include "Tile/Transforms/Utils/Copies.h"

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Alignment.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Assert.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Selection/PackedOperands.h"
#include "Tile/Transforms/Utils/Allocations.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult tile::refuseCopyIfAsync(GemmOp gemm, StringRef reason) {
  // The author's waits would not cover the copy.
  if (gemm.getAsync())
    return gemm.emitOpError("cannot be 'async', since it would need a copy of "
                            "an operand: ")
           << reason;
  return success();
}

LogicalResult tile::refuseIfMulticast(CopyOp copy, StringRef reason) {
  if (!copy.getMulticast().empty())
    return copy.emitOpError("cannot multicast, which needs TMA, because ")
           << reason;
  return success();
}

LogicalResult tile::moveOperandToShared(OpOperand &operand, StringRef reason) {
  if (failed(refuseCopyIfAsync(cast<GemmOp>(operand.getOwner()), reason)))
    return failure();
  Builder b(operand.getOwner());
  Value shared = allocateSharedLike(operand.getOwner(), operand.get());
  CopyOp::create(b, operand.get(), shared);
  operand.set(shared);
  remarkMissed(b.getLoc(), topic::kLayouts,
               "gemm copies its fragment operand to shared memory, because " +
                   reason);
  return success();
}

SharedLayoutAttr tile::getPlainSharedLayout(ArrayRef<int64_t> shape,
                                            Type elementType) {
  SharedLayout layout = SharedLayout::swizzled(
      shape, elementType.getIntOrFloatBitWidth(), shape.back());
  // Boxes one chunk wide would gain nothing, and cost an instruction each.
  if (layout.getSwizzleBytes() == 0)
    layout = SharedLayout::boxed(shape, shape.back(), 0);
  return SharedLayoutAttr::get(elementType.getContext(), layout);
}

/// The tensor whose rows `op` walks with the last dimension of a tile or of its
/// loop, or null.
static Value findWalkedTensor(Operation *op) {
  if (auto copy = dyn_cast<CopyOp>(op))
    return copy.getTensor();
  auto loop = op->getParentOfType<ParallelOp>();
  if (!loop || !isElementAccess(op) || !isa<MemRefType>(getArrayType(op)) ||
      getIndices(op).empty())
    return {};
  SlopeAnalysis slopes(op, loop.getBody()->getArguments().back(), 0,
                       Trust::NoOverflow);
  return slopes.getSlope(getIndices(op).back()) == 1 ? getArrayOperand(op).get()
                                                     : Value();
}

/// Whether `op` is an access under a branch of its parallel loop.
static bool isConditional(Operation *op) {
  auto branch = op->getParentOfType<scf::IfOp>();
  return branch && branch->getParentOfType<ParallelOp>();
}

FragmentLayout tile::getCoalescedLayout(Operation *owner,
                                        ArrayRef<int64_t> shape,
                                        ArrayRef<Operation *> ops) {
  int64_t vectorBytes = getChip(owner).maxVectorBytes;
  int64_t narrowest = 8 * vectorBytes;
  int64_t run = 8 * vectorBytes;
  // A run that takes several instructions leaves gaps between the lanes. The
  // cache hides those from aligned loads, but stores would write parts of
  // sectors. Stores under a branch count only if there are no others.
  std::optional<int64_t> plainRun;
  std::optional<int64_t> conditionalRun;
  for (Operation *op : ops)
    op->walk([&](Operation *inner) {
      for (Type type : inner->getOperandTypes())
        if (isa<SharedType, FragmentType>(type) || isTensorType(type))
          narrowest = std::min(narrowest, getElementBits(type));
      Value tensor = findWalkedTensor(inner);
      if (!tensor)
        return;
      if (!tensor.getDefiningOp<TensorAtOp>() &&
          getAlignment(tensor) < vectorBytes)
        run = std::min(run, elementsIn(tensor.getType(), getAlignment(tensor)));
      if (mayWrite(inner, Memory::of(tensor))) {
        std::optional<int64_t> &stored =
            isConditional(inner) ? conditionalRun : plainRun;
        stored = std::min(stored.value_or(run),
                          elementsIn(tensor.getType(), vectorBytes));
      }
    });
  run = std::min(run, plainRun.value_or(conditionalRun.value_or(run)));
  return FragmentLayout::coalesced(shape, countThreads(owner),
                                   std::min(run, 8 * vectorBytes / narrowest));
}

ParallelOp tile::expandToLoop(CopyOp copy) {
  TILE_ASSERT(copy.getMulticast().empty(), "threads cannot multicast");
  tile::Builder b(copy);
  auto loop = ParallelOp::create(b, copy.getTile().getType().getShape(),
                                 FragmentLayoutAttr());
  b.setInsertionPointToStart(loop.getBody());
  auto getIndicesOf = [&](Value array) -> SmallVector<Value> {
    ValueRange variables = loop.getBody()->getArguments();
    if (array != copy.getTensor())
      return variables;
    SmallVector<Value> indices = copy.getOrigin();
    for (auto [dim, variable] :
         llvm::zip_equal(copy.getTensorDims(), variables))
      indices[dim] = b.add(indices[dim], variable);
    return indices;
  };
  Value element = LoadOp::create(
      b, copy.getSource().getType().getElementType(), copy.getSource(),
      getIndicesOf(copy.getSource()), copy.getPadAttr());
  element =
      b.convertElements(element, copy.getDest().getType().getElementType());
  SmallVector<Value> at = getIndicesOf(copy.getDest());
  if (std::optional<Combiner> combiner = copy.getAtomic())
    AtomicOp::create(b, element.getType(), *combiner, element, copy.getDest(),
                     at);
  else
    StoreOp::create(b, element, copy.getDest(), at);
  if (copy.getAsync())
    loop->setAttr(kAsyncAttr, b.getUnitAttr());
  copy.erase();
  return loop;
}

ParallelOp tile::expandToLoop(FillOp fill) {
  tile::Builder b(fill);
  ParallelOp loop =
      b.parallel(fill.getTile().getType().getShape(), [&](ValueRange at) {
        StoreOp::create(b, fill.getValue(), fill.getTile(), at);
      });
  fill.erase();
  return loop;
}

FragmentLayoutAttr tile::chooseLoopLayout(Operation *op) {
  SharedType shared;
  for (Type type : op->getOperandTypes()) {
    if (auto fragment = dyn_cast<FragmentType>(type))
      return fragment.getLayout();
    if (isa<SharedType>(type))
      shared = cast<SharedType>(type);
  }
  if (!shared.getLayout())
    return {};
  auto launch = op->getParentOfType<LaunchOp>();
  return FragmentLayoutAttr::get(
      op->getContext(),
      getPackingLayout(shared, launch)
          .value_or(getCoalescedLayout(op, shared.getShape(), {op})));
}

ParallelOp tile::expandWithLayout(Operation *copyOrFill) {
  FragmentLayoutAttr layout = chooseLoopLayout(copyOrFill);
  auto copy = dyn_cast<CopyOp>(copyOrFill);
  ParallelOp loop =
      copy ? expandToLoop(copy) : expandToLoop(cast<FillOp>(copyOrFill));
  loop.setLayoutAttr(layout);
  return loop;
}
