//===- FragmentLayouts.cpp - Choosing which thread holds what -------------===//

#include "FragmentLayouts.h"

#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/Gemms.h"
#include "Tile/Analysis/Names.h"
#include "Tile/Support/Assert.h"
#include "Tile/Support/Debug.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Utils/Copies.h"
#include "Tile/Transforms/Utils/Prerequisites.h"

#include <map>

using namespace mlir;
using namespace mlir::tile;

#define DEBUG_TYPE "tile-infer-layouts"

static FragmentLayoutAttr getLayout(Value fragment) {
  return cast<FragmentType>(fragment.getType()).getLayout();
}

static void setLayout(Value fragment, const FragmentLayout &layout) {
  auto type = cast<FragmentType>(fragment.getType());
  fragment.setType(
      FragmentType::get(type.getShape(), type.getElementType(),
                        FragmentLayoutAttr::get(type.getContext(), layout)));
  TILE_LOG(fragment.getLoc())
      << nameOf(fragment) << " becomes " << fragment.getType();
}

/// Half of what a thread can have.
static constexpr int64_t kMaxPushedRegisters = 128;

static void spreadFrom(Value fragment);
static void spreadFrom(ParallelOp loop);

static void assign(Value tile, const FragmentLayout &layout) {
  if (!isa<FragmentType>(tile.getType()) || getLayout(tile))
    return;
  setLayout(tile, layout);
  spreadFrom(tile);
}

static void assign(ParallelOp loop, const FragmentLayout &layout) {
  if (loop.getLayout())
    return;
  loop.setLayoutAttr(FragmentLayoutAttr::get(loop.getContext(), layout));
  TILE_LOG(loop.getLoc()) << "the loop gets " << loop.getLayoutAttr();
  spreadFrom(loop);
}

/// For each variable of the loop, the dimension of the array that it indexes.
static SmallVector<int> getArrayDims(ParallelOp loop, Operation *access) {
  SmallVector<int> inverse(loop.getExtents().size());
  for (auto [dim, variable] : llvm::enumerate(getLoopDims(access)))
    if (variable != FragmentLayout::kNoDim)
      inverse[variable] = static_cast<int>(dim);
  return inverse;
}

static void spreadFrom(Value fragment) {
  FragmentLayout layout = getLayout(fragment).getValue();
  // The order of a value's uses does not survive printing, so the result must
  // not depend on it.
  fragment.getParentRegion()->walk([&](Operation *user) {
    if (!llvm::is_contained(user->getOperands(), fragment))
      return;
    auto loop = user->getParentOfType<ParallelOp>();
    if (loop && isa<LoadOp, StoreOp>(user) && usesEveryVariable(user))
      assign(loop, layout.project(getArrayDims(loop, user)));
    else if (loop && isa<LoadOp, StoreOp>(user) && !loop.getLayout())
      if (std::optional<IndexMap> map = IndexMap::of(user))
        if (std::optional<FragmentLayout> pulled = map->pullToLoop(layout))
          assign(loop, *pulled);
    if (auto reduce = dyn_cast<ReduceOp>(user);
        reduce && reduce.getSource() == fragment)
      assign(reduce.getDest(), layout.project(reduce.getKeptDims()));
  });
}

/// The layout that a fragment needs for an access that spans it digit by digit.
static std::optional<FragmentLayout>
pushThrough(Operation *access, const FragmentLayout &iterations) {
  std::optional<IndexMap> map = IndexMap::of(access);
  if (!map || !map->spansArray() || isa<AtomicOp>(access) ||
      (isa<StoreOp>(access) && !map->usesEveryDigit()))
    return std::nullopt;
  std::optional<FragmentLayout> layout = map->pushToArray(iterations);
  // A thread that held all of a dimension for that would need many registers.
  return layout && layout->getRegisterCount() <= kMaxPushedRegisters
             ? layout
             : std::nullopt;
}

static void spreadFrom(ParallelOp loop) {
  const FragmentLayout &layout = loop.getLayoutAttr().getValue();
  if (layout.getRegisterCount() > kMaxElementsPerThread)
    return;
  for (const auto &[fragment, uses] : getFragmentUses(loop))
    for (Operation *use : uses)
      if (spansTile(use))
        assign(fragment, layout.project(getLoopDims(use)));
      else if (std::optional<FragmentLayout> pushed = pushThrough(use, layout))
        assign(fragment, *pushed);
}

static void layOutAccumulators(LaunchOp launch) {
  // No accumulator may take its layout from another.
  SetVector<Value> accumulators;
  launch.walk([&](GemmOp gemm) {
    Value sum = gemm.getAccumulator();
    if (!gemm.getMatrixInstruction() || !accumulators.insert(sum))
      return;
    FragmentLayout layout = getAccumulatorLayout(gemm);
    if (getLayout(sum) && getLayout(sum).getValue() != layout)
      remarkMissed(sum.getLoc(), topic::kLayouts,
                   nameOf(sum) + " must have the layout in which " +
                       gemm.getMatrixInstruction()->name +
                       " accumulates, so the given one is ignored");
    setLayout(sum, layout);
  });
  launch.walk([&](Operation *op) {
    if (auto loop = dyn_cast<ParallelOp>(op); loop && loop.getLayout())
      spreadFrom(loop);
  });
  for (Value accumulator : accumulators)
    spreadFrom(accumulator);
}

static void layOutOperands(GemmOp gemm) {
  for (OpOperand *operand : {&gemm.getAMutable(), &gemm.getBMutable()})
    if (std::optional<FragmentLayout> layout = getOperandLayout(gemm, *operand);
        layout && layout->getRegisterCount() <= kMaxElementsPerThread)
      assign(operand->get(), *layout);
}

static ArrayRef<int64_t> getShape(Operation *loopOrFragment) {
  if (auto loop = dyn_cast<ParallelOp>(loopOrFragment))
    return loop.getExtents();
  return cast<FragmentOp>(loopOrFragment).getType().getShape();
}

static void layOutForCoalescing(LaunchOp launch) {
  SmallVector<Operation *> open;
  llvm::append_range(open, collect<ParallelOp>(launch));
  llvm::append_range(open, collect<FragmentOp>(launch));
  auto getSize = [](Operation *op) {
    return std::pair(llvm::product_of(getShape(op)), getShape(op).size());
  };
  std::multimap<std::pair<int64_t, size_t>, Operation *, std::greater<>> bySize;
  for (Operation *op : open)
    bySize.emplace(getSize(op), op);

  SmallVector<CopyOp> copies = collect<CopyOp>(launch);
  for (Operation *op : llvm::make_second_range(bySize)) {
    // The layout will spread to fragments, whose copies should be wide too.
    SmallVector<Operation *> accesses = {op};
    for (CopyOp copy : copies)
      if (llvm::any_of(copy->getOperandTypes(), llvm::IsaPred<FragmentType>) &&
          copy.getTile().getType().getShape() == getShape(op))
        accesses.push_back(copy);
    auto loop = dyn_cast<ParallelOp>(op);
    if (!loop)
      llvm::append_range(accesses, op->getUsers());
    FragmentLayout layout = getCoalescedLayout(op, getShape(op), accesses);
    if (loop)
      assign(loop, layout);
    else
      assign(op->getResult(0), layout);
  }
}

void tile::chooseFragmentLayouts(LaunchOp launch) {
  TILE_LOG(launch.getLoc()) << "spreading from accumulators and given layouts";
  layOutAccumulators(launch);
  for (FragmentOp fragment : collect<FragmentOp>(launch))
    if (getLayout(fragment))
      spreadFrom(fragment.getTile());
  TILE_LOG(launch.getLoc()) << "spreading from the operands of gemms";
  launch.walk(layOutOperands);
  TILE_LOG(launch.getLoc()) << "coalescing the rest, largest first";
  layOutForCoalescing(launch);
  TILE_ASSERT(
      llvm::all_of(collect<FragmentOp>(launch),
                   [](FragmentOp each) { return hasLayout(each.getType()); }),
      "a fragment is left without a layout");
}
