//===- Rasterize.cpp - Block swizzling (rasterization) --------------------===//

#include "Tile/Analysis/Integers.h"
#include "Tile/Analysis/Resources.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_RASTERIZEPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {
/// Finds the point of the grid that has a given place in the launch's order. A
/// grid has fewer than 2^31 points, so the arithmetic is in i32.
class Order {
public:
  Order(tile::Builder &b, LaunchOp launch)
      : b(b), launch(launch), count(b.i32(1)) {
    for (Value extent : launch.getGrid()) {
      grid.push_back(b.toI32(extent));
      count = b.mul(count, grid.back());
    }
  }

  Value getCount() const { return count; }

  /// The hardware starts blocks with the first index fastest.
  Value getNumber(ValueRange point) {
    Value number = b.i32(0);
    for (auto [index, extent] : llvm::reverse(llvm::zip_equal(point, grid)))
      number = b.add(b.mul(number, extent), b.toI32(index));
    return number;
  }

  SmallVector<Value> place(Value number, bool isInPairs) {
    SmallVector<Value> point;
    if (std::optional<unsigned> dim = getUnevenDim(launch)) {
      auto [other, own] = isInPairs ? pairLongWithShort(number, grid[*dim])
                                    : startLongFirst(number, grid[*dim]);
      SmallVector<Value> others = grid;
      others.erase(others.begin() + *dim);
      point = delinearize(other, others);
      point.insert(point.begin() + *dim, own);
    } else {
      point = launch.getStaticPanel() == 0 ? delinearize(number, grid)
                                           : placeInPanels(number);
    }
    return llvm::map_to_vector(point,
                               [&](Value each) { return b.toIndex(each); });
  }

private:
  SmallVector<Value> delinearize(Value number, ArrayRef<Value> extents) {
    SmallVector<Value> point;
    for (auto [dim, extent] : llvm::enumerate(extents)) {
      bool isLast = dim + 1 == extents.size();
      point.push_back(isLast ? number : b.rem(number, extent));
      number = isLast ? number : b.div(number, extent);
    }
    return point;
  }

  std::pair<Value, Value> placeInPanel(Value number, Value breadth, Value rows,
                                       Value columns) {
    breadth = b.min(breadth, rows);
    Value first = b.mul(b.div(number, b.mul(breadth, columns)), breadth);
    return b.placeInPanel(number, first, breadth, rows, columns);
  }

  SmallVector<Value> placeInPanels(Value number) {
    SmallVector<Value> planes = {b.mul(grid[0], grid[1])};
    llvm::append_range(planes, llvm::drop_begin(grid, 2));
    SmallVector<Value> point = delinearize(number, planes);
    int dim = launch.getPanelOrder() == PanelOrder::Rows ? 1 : 0;
    Value breadth = b.i32(launch.getStaticPanelAttr().getInt());
    auto [across, along] =
        placeInPanel(point[0], breadth, grid[dim], grid[1 - dim]);
    point[0] = along;
    point.insert(point.begin() + dim, across);
    return point;
  }

  Value mirror(Value index, Value extent) {
    return b.sub(b.sub(extent, 1), index);
  }

  /// Takes lines of the grid in groups of about two waves, which is few enough
  /// to share the cache, and enough for the short blocks to fill the last gaps.
  std::pair<Value, Value> startLongFirst(Value number, Value extent) {
    Value waves = b.i32(2 * getChip(launch).card.multiprocessors);
    Value breadth = b.add(b.div(waves, extent), 1);
    auto [line, own] =
        placeInPanel(number, breadth, b.div(count, extent), extent);
    return {line, launch->hasAttr(kRisesAttr) ? mirror(own, extent) : own};
  }

  /// Takes each line from both ends. Every other line goes backwards, so that
  /// the middle points of two lines of odd length form a pair.
  std::pair<Value, Value> pairLongWithShort(Value number, Value extent) {
    auto mirrorIfOdd = [&](Value test, Value index) {
      Value isOdd = b.equal(b.rem(test, 2), 1);
      return b.select(isOdd, mirror(index, extent), index);
    };
    Value line = b.div(number, extent);
    Value position = mirrorIfOdd(line, b.rem(number, extent));
    return {line, mirrorIfOdd(position, b.div(position, 2))};
  }

  tile::Builder &b;
  LaunchOp launch;
  SmallVector<Value> grid;
  Value count;
};
} // namespace

static void renumberBlocks(LaunchOp launch) {
  Block *body = launch.getBody();
  SmallVector<OpOperand *> uses;
  for (Value index : body->getArguments())
    llvm::append_range(uses, llvm::make_pointer_range(index.getUses()));
  tile::Builder b(launch.getLoc(), body, body->begin());
  Order order(b, launch);
  SmallVector<Value> point =
      order.place(order.getNumber(body->getArguments()), /*isInPairs=*/false);
  // A short last panel hides the range of its index, which bounds tests need.
  if (launch.getStaticPanel() != 0)
    for (auto [index, extent] : llvm::zip_equal(point, launch.getGrid()))
      if (std::optional<int64_t> count = getConstantIntValue(extent);
          count && *count % launch.getStaticPanel() != 0 &&
          !IntegerAnalysis(launch, Trust::Checked).isBelow(index, *count))
        index = b.apply<arith::MinUIOp>(index, *count - 1);
  for (OpOperand *use : uses)
    use->set(point[cast<BlockArgument>(use->get()).getArgNumber()]);
}

static Value enterLoop(tile::Builder &b, Value first, Value end, Value step) {
  auto loop = scf::ForOp::create(b, first, end, step);
  loop.setUnsignedCmp(true);
  b.setInsertionPointToStart(loop.getBody());
  return loop.getInductionVar();
}

static void expandToLoop(LaunchOp launch, PersistentOp persistent) {
  tile::Builder b(persistent);
  Order order(b, launch);
  int64_t run = getUnevenDim(launch) ? 2 : 1;
  Value first = b.mul(b.toI32(launch.getBody()->getArgument(0)), run);
  Value step = b.mul(b.toI32(BlockCountOp::create(b)), run);
  Value number = enterLoop(b, first, order.getCount(), step);
  if (run != 1) {
    Value end = b.apply<arith::MinUIOp>(b.add(number, run), order.getCount());
    number = enterLoop(b, number, end, b.i32(1));
  }
  number.getParentBlock()->getParentOp()->setAttr(
      kPersistentAttr, launch->getAttr(kPersistentAttr));
  SmallVector<Value> point = order.place(number, /*isInPairs=*/true);
  IRRewriter(b).inlineBlockBefore(persistent.getBody(), &*b.getInsertionPoint(),
                                  point);
  persistent.erase();
}

static LogicalResult rasterize(LaunchOp launch) {
  SmallVector<PersistentOp> loops = collect<PersistentOp>(launch);
  if (!loops.empty()) {
    int64_t blocks = getChip(launch).card.multiprocessors *
                     estimateBlocksPerSM(launch, /*reuse=*/true);
    launch->setAttr(kPersistentAttr,
                    OpBuilder(launch).getI64IntegerAttr(blocks));
    for (PersistentOp loop : loops)
      expandToLoop(launch, loop);
  } else if (launch.getManual() && launch.getCluster()) {
    if (launch.getStaticPanel() != 0)
      remarkMissed(launch.getLoc(), topic::kRasterize,
                   "blocks do not run in panels, because that would break up "
                   "their clusters");
  } else if (launch.getStaticPanel() != 0 || getUnevenDim(launch)) {
    renumberBlocks(launch);
  }
  dropOrder(launch);
  return success();
}

namespace {
struct RasterizePass : tile::impl::RasterizePassBase<RasterizePass> {
  void runOnOperation() override {
    if (failed(forEachLaunch(getOperation(), Progress::Specialized, rasterize)))
      signalPassFailure();
  }
};
} // namespace
