//===- FragmentLayouts.cpp - Choosing which thread holds what -------------===//

#include "FragmentLayouts.h"

#include "LayoutCosts.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/Gemms.h"
#include "Tile/Analysis/Names.h"
#include "Tile/Support/Assert.h"
#include "Tile/Support/Debug.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Utils/Allocations.h"
#include "Tile/Transforms/Utils/Copies.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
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

static FragmentLayout getReplicatedLayout(Operation *owner,
                                          ArrayRef<int64_t> shape) {
  FragmentLayout layout;
  for (int dim : llvm::reverse(llvm::seq<int>(shape.size())))
    layout = layout.repeat(dim, shape[dim]);
  return layout.replicate(countThreads(owner));
}

/// A fragment that is mostly replicas may take this many registers.
static constexpr int64_t kMaxReplicatedRegisters = 32;

/// The layout that a fragment needs for an access that reaches only part of it,
/// such as one row, unless it would fill the registers with replicas.
static std::optional<FragmentLayout> pushPart(Operation *access) {
  ShapedType type = getArrayType(access);
  auto loop = access->getParentOfType<ParallelOp>();
  std::optional<FragmentLayout> layout;
  if (!loop && llvm::all_of(getIndices(access), [](Value index) {
        return getConstantIntValue(index).has_value();
      }))
    layout = getReplicatedLayout(access, type.getShape());
  else if (loop && loop.getLayout())
    if (std::optional<IndexMap> map = IndexMap::of(access);
        map && (isa<LoadOp>(access) || map->usesEveryDigit()))
      layout = map->pushToArray(loop.getLayoutAttr().getValue());
  int64_t share =
      llvm::divideCeilSigned(type.getNumElements(), countThreads(access));
  return layout && !isa<AtomicOp>(access) &&
                 layout->getRegisterCount() <=
                     std::clamp(2 * share, kMaxReplicatedRegisters,
                                kMaxPushedRegisters)
             ? layout
             : std::nullopt;
}

static void spreadThroughParts(LaunchOp launch) {
  auto uses = getFragmentUses(launch);
  for (bool hasChanged = true; std::exchange(hasChanged, false);)
    for (const auto &[fragment, accesses] : uses)
      for (Operation *access : accesses)
        if (!getLayout(fragment))
          if (std::optional<FragmentLayout> layout = pushPart(access)) {
            assign(fragment, *layout);
            hasChanged = true;
          }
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

/// Scalar multiply-add reads a row of a transposed B for each column. Only
/// neighbouring rows lie in different banks, so neighbouring lanes take those.
static void layOutScalarSums(GemmOp gemm) {
  if (gemm.getMatrixInstruction() || !gemm.getTransposeB() ||
      getChip(gemm).vendor != Vendor::Nvidia)
    return;
  int64_t threads = countThreads(gemm);
  std::optional<FragmentLayout> best;
  int64_t leastReads = INT64_MAX;
  for (int64_t across = 1; across <= threads; ++across) {
    int64_t down = threads / across;
    if (threads % across != 0 || gemm.getN() % across != 0 ||
        gemm.getM() % down != 0)
      continue;
    int64_t columns = gemm.getN() / across;
    int64_t rows = gemm.getM() / down;
    if (rows + columns >= leastReads)
      continue;
    leastReads = rows + columns;
    best = FragmentLayout()
               .spread(1, across)
               .spread(0, down)
               .repeat(1, columns)
               .repeat(0, rows);
  }
  if (best)
    assign(gemm.getAccumulator(), *best);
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

static bool isOpen(Operation *loopOrFragment) {
  auto loop = dyn_cast<ParallelOp>(loopOrFragment);
  return loop ? !loop.getLayout() : !getLayout(loopOrFragment->getResult(0));
}

static FragmentLayout getCoalescedLayout(Operation *op,
                                         ArrayRef<CopyOp> copies) {
  // The layout will spread to fragments, whose copies should be wide too.
  SmallVector<Operation *> accesses = {op};
  for (CopyOp copy : copies)
    if (llvm::any_of(copy->getOperandTypes(), llvm::IsaPred<FragmentType>) &&
        copy.getTile().getType().getShape() == getShape(op))
      accesses.push_back(copy);
  llvm::append_range(accesses, op->getUsers());
  return getCoalescedLayout(op, getShape(op), accesses);
}

/// Besides `coalesced`: with shorter runs in the place of padding, with a short
/// dimension in each thread's registers, with replicas in the place of idle
/// threads, and with all of it in every thread.
static std::vector<FragmentLayout>
listAlternatives(Operation *owner, ArrayRef<int64_t> shape,
                 const FragmentLayout &coalesced) {
  std::vector<FragmentLayout> layouts = {coalesced};
  int64_t threads = countThreads(owner);
  int64_t run =
      runAlong(coalesced.getRegisters(), static_cast<int>(shape.size()) - 1);
  for (int64_t shorter = run / 2; shorter >= 1 && !layouts.back().fits(shape);
       shorter /= 2)
    if (auto layout = FragmentLayout::coalesced(shape, threads, shorter);
        layout.fits(shape))
      layouts.push_back(layout);
  auto spreadOthers = [&](std::optional<int> held) {
    SmallVector<int64_t> rest(shape);
    if (held)
      rest[*held] = 1;
    int64_t used = std::gcd(threads, llvm::product_of(rest));
    FragmentLayout layout =
        FragmentLayout::coalesced(rest, used, run).replicate(threads / used);
    layouts.push_back(held ? layout.repeat(*held, shape[*held]) : layout);
  };
  spreadOthers(std::nullopt);
  for (int dim : llvm::seq<int>(shape.size()))
    if (shape[dim] > 1 && shape[dim] <= kMaxReplicatedRegisters)
      spreadOthers(dim);
  if (llvm::product_of(shape) <= kMaxReplicatedRegisters)
    layouts.push_back(getReplicatedLayout(owner, shape));
  llvm::erase_if(layouts, [](const FragmentLayout &layout) {
    return layout.getRegisterCount() > kMaxPushedRegisters;
  });
  return layouts;
}

/// Like `coalesced`, but with each row in one warp, if the rows fill the warps.
static std::optional<FragmentLayout>
keepRowsInWarps(Operation *owner, ArrayRef<int64_t> shape,
                const FragmentLayout &coalesced) {
  int last = static_cast<int>(shape.size()) - 1;
  SmallVector<int64_t> row(shape.size(), 1);
  row.back() = shape.back();
  FragmentLayout layout = FragmentLayout::coalesced(
      row, getChip(owner).warpSize, runAlong(coalesced.getRegisters(), last));
  for (int dim : llvm::reverse(llvm::seq(last))) {
    int64_t warps =
        std::gcd(countThreads(owner) / layout.getThreadCount(), shape[dim]);
    layout = layout.spread(dim, warps).repeat(dim, shape[dim] / warps);
  }
  return layout.getThreadCount() == countThreads(owner) &&
                 layout.getRegisterCount() <= kMaxPushedRegisters
             ? std::optional(layout)
             : std::nullopt;
}

/// With runs twice as long, a thread has parts of half as many rows to reduce.
static std::optional<FragmentLayout>
lengthenRuns(ArrayRef<int64_t> shape, const FragmentLayout &current) {
  int last = static_cast<int>(shape.size()) - 1;
  int64_t run = runAlong(current.getRegisters(), last);
  FragmentLayout layout =
      FragmentLayout::coalesced(shape, current.getThreadCount(), 2 * run);
  return runAlong(layout.getRegisters(), last) > run && layout.fits(shape)
             ? std::optional(layout)
             : std::nullopt;
}

namespace {
/// A layout that is tried for a loop or a fragment, before the rest get theirs.
using Seed = std::pair<Operation *, FragmentLayout>;

/// Lays out the loops and fragments that no instruction or author has.
class Search {
public:
  explicit Search(LaunchOp launch)
      : launch(launch), copies(collect<CopyOp>(launch)) {
    std::multimap<std::pair<int64_t, size_t>, Operation *, std::greater<>>
        bySize;
    auto add = [&](Operation *op) {
      if (isOpen(op))
        bySize.emplace(
            std::pair(llvm::product_of(getShape(op)), getShape(op).size()), op);
    };
    llvm::for_each(collect<ParallelOp>(launch), add);
    llvm::for_each(collect<FragmentOp>(launch), add);
    llvm::append_range(open, llvm::make_second_range(bySize));
  }

  void run() {
    apply({});
    int64_t trials = std::clamp<int64_t>(
        kMaxOpsInAllTrials / std::ssize(collect<Operation *>(launch)),
        kMinTrials, kMaxTrials);
    std::vector<Seed> chosen;
    for (std::vector<Seed> seeds = listSeeds(); !seeds.empty() && trials > 0;
         seeds = listSeeds()) {
      double least = costs.estimate(launch);
      std::optional<Seed> best;
      for (const Seed &seed : ArrayRef(seeds).take_front(trials)) {
        chosen.push_back(seed);
        apply(chosen);
        chosen.pop_back();
        if (double cost = costs.estimate(launch); cost < least)
          std::tie(least, best) = std::pair(cost, seed);
      }
      trials = best ? trials - std::ssize(seeds) : 0;
      if (best)
        chosen.push_back(*best);
      apply(chosen);
    }
  }

private:
  static constexpr int64_t kMinTrials = 6;
  static constexpr int64_t kMaxTrials = 64;
  static constexpr int64_t kMaxOpsInAllTrials = 40000;

  void plant(const Seed &seed) {
    if (auto loop = dyn_cast<ParallelOp>(seed.first))
      assign(loop, seed.second);
    else
      assign(seed.first->getResult(0), seed.second);
  }

  void apply(ArrayRef<Seed> seeds) {
    for (Operation *op : open)
      dropLayout(op);
    llvm::for_each(seeds, [&](const Seed &seed) { plant(seed); });
    spreadThroughParts(launch);
    for (Operation *op : open)
      if (isOpen(op)) {
        plant({op, getCoalescedLayout(op, copies)});
        spreadThroughParts(launch);
      }
  }

  /// Other layouts for the two sides of each conversion, and for the source of
  /// each reduction along rows.
  std::vector<Seed> listSeeds() {
    std::vector<Seed> seeds;
    // An unrolled loop gives many statements alike.
    DenseSet<std::pair<Value, ArrayRef<int64_t>>> seen;
    auto add = [&](Operation *op) {
      if (!llvm::is_contained(open, op))
        return;
      for (const FragmentLayout &layout :
           listAlternatives(op, getShape(op), getCoalescedLayout(op, copies)))
        if (!llvm::is_contained(seeds, Seed(op, layout)))
          seeds.emplace_back(op, layout);
    };
    for (const auto &[fragment, accesses] : getFragmentUses(launch))
      for (Operation *access : accesses) {
        auto loop = access->getParentOfType<ParallelOp>();
        if (isInOwnRegisters(access) ||
            !seen.insert(
                     {fragment, loop ? loop.getExtents() : ArrayRef<int64_t>()})
                 .second)
          continue;
        if (loop)
          add(loop);
        add(fragment.getDefiningOp());
      }
    for (ReduceOp reduce : collect<ReduceOp>(launch)) {
      Operation *source = reduce.getSource().getDefiningOp();
      const FragmentLayout &current = getLayout(reduce.getSource()).getValue();
      auto dim = static_cast<int>(reduce.getDim());
      if (!llvm::is_contained(open, source) ||
          dim + 1 != std::ssize(getShape(source)))
        continue;
      std::optional<FragmentLayout> layout =
          current.reduceInWarps(dim, getChip(launch).warpSize).getSpan(dim) > 1
              ? keepRowsInWarps(source, getShape(source), current)
              : lengthenRuns(getShape(source), current);
      if (layout && !llvm::is_contained(seeds, Seed(source, *layout)))
        seeds.emplace_back(source, *layout);
    }
    return seeds;
  }

  LaunchOp launch;
  SmallVector<CopyOp> copies;
  /// The largest come first.
  SmallVector<Operation *> open;
  LayoutCosts costs;
};
} // namespace

void tile::chooseFragmentLayouts(LaunchOp launch) {
  TILE_LOG(launch.getLoc()) << "spreading from accumulators and given layouts";
  layOutAccumulators(launch);
  for (FragmentOp fragment : collect<FragmentOp>(launch))
    if (getLayout(fragment))
      spreadFrom(fragment.getTile());
  TILE_LOG(launch.getLoc()) << "spreading from the operands of gemms";
  launch.walk(layOutOperands);
  launch.walk(layOutScalarSums);
  TILE_LOG(launch.getLoc()) << "coalescing the rest, largest first";
  Search(launch).run();
  TILE_ASSERT(
      llvm::all_of(collect<FragmentOp>(launch),
                   [](FragmentOp each) { return hasLayout(each.getType()); }),
      "a fragment is left without a layout");
}
