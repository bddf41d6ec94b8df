//===- ExpandShorthands.cpp - Ops with no instruction, as loops -----------===//

#include "Sorts.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Allocations.h"
#include "Tile/Transforms/Utils/Copies.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_EXPANDSHORTHANDSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {
/// The height or the width of a convolution.
struct Axis {
  Axis(tile::Builder &b, Im2colOp op, int axis)
      : window(op.getWindow()[axis]), stride(op.getStrides()[axis]),
        dilation(op.getDilations()[axis]), padding(op.getPadding()[axis]) {
    Value size = b.createOrFold<memref::DimOp>(op.getImages(), axis + 1);
    Value reach = b.add(b.mul(b.sub(window, 1), dilation), 1);
    Value room = b.sub(b.add(size, b.mul(padding, 2)), reach);
    fits = b.compare(arith::CmpIPredicate::sge, room, 0);
    outputs = b.add(b.div(b.max(room, 0), stride), 1);
  }

  Value locate(tile::Builder &b, Value output, Value position) const {
    return b.sub(b.add(b.mul(output, stride), b.mul(position, dilation)),
                 padding);
  }

  Value window, stride, dilation, padding;
  /// Whether the window fits at all, and the number of outputs, which is 1 if
  /// not.
  Value fits, outputs;
};
} // namespace

static void expand(Im2colOp op) {
  tile::Builder b(op);
  Axis y(b, op, 0);
  Axis x(b, op, 1);
  // With no channels every load is out of range, but the division must still be
  // defined. This divisor keeps any alignment that the size has.
  Value channels = b.createOrFold<memref::DimOp>(op.getImages(), 3);
  channels = b.select(b.equal(channels, 0), b.index(getChip(op).maxVectorBytes),
                      channels);
  Value hasOutput = b.bitAnd(y.fits, x.fits);

  ShapedType dest = op.getDest().getType();
  b.parallel(dest.getShape(), [&](ValueRange at) {
    Value pixel = b.add(op.getRow(), at[0]);
    Value line = b.div(pixel, x.outputs);
    Value column = b.add(op.getColumn(), at[1]);
    Value position = b.div(column, channels);
    Value down = b.div(position, x.window);
    Value isInside = b.bitAnd(b.less(down, y.window), hasOutput);
    SmallVector<Value> from = {
        b.select(isInside, b.div(line, y.outputs), b.index(-1)),
        y.locate(b, b.rem(line, y.outputs), down),
        x.locate(b, b.rem(pixel, x.outputs), b.rem(position, x.window)),
        b.rem(column, channels)};
    Value element = LoadOp::create(b, op.getImages(), from);
    StoreOp::create(b, b.convertElements(element, dest.getElementType()),
                    op.getDest(), at);
  });
  op.erase();
}

static void expand(PrintOp print) {
  Value tile = print.getValues().empty() ? Value() : print.getValues().front();
  if (!tile || !isa<ShapedType>(tile.getType()))
    return;
  tile::Builder b(print);
  b.parallel(cast<ShapedType>(tile.getType()).getShape(), [&](ValueRange at) {
    SmallVector<Value> values = at;
    values.push_back(LoadOp::create(b, tile, at));
    PrintOp::create(b, print.getText(), values);
  });
  print.erase();
}

/// One thread updates, and every thread needs the result.
static void shareResult(LaunchOp launch, AtomicOp atomic) {
  tile::Builder b(atomic);
  Value cell = allocateShared(launch, b.getLoc(), {1}, atomic.getType());
  b.parallel({1}, [&](ValueRange at) {
    StoreOp::create(b, b.clone(*atomic)->getResult(0), cell, at);
  });
  atomic.replaceAllUsesWith(LoadOp::create(b, cell, b.index(0)).getResult());
  atomic.erase();
}

/// The first block waits until the others' tiles are free, and each block until
/// its own is full. Each mbarrier then goes through a second phase, so that the
/// next such copy finds the same parity.
static void awaitMulticast(LaunchOp launch, CopyOp copy) {
  ArrayRef<int64_t> ranks = copy.getMulticast();
  tile::Builder b(copy);
  b.setInsertionPointToStart(launch.getBody());
  Value barriers = MbarriersOp::create(
      b, ArrayRef<int64_t>{std::ssize(ranks), 1}, /*repeat=*/Value());
  b.setInsertionPoint(copy);
  Value isFree = b.index(0);
  Value isFull = b.index(1);
  auto awaitAndRenew = [&](Value index, int64_t arrivals) {
    AwaitPhaseOp::create(b, barriers, index, b.index(0));
    ArriveOp::create(b, barriers, index, b.index(arrivals));
    AwaitPhaseOp::create(b, barriers, index, b.index(1));
  };

  Value rank = b.index(0);
  for (auto [block, size] :
       llvm::reverse(llvm::zip_equal(launch.getBody()->getArguments(),
                                     launch.getClusterAttr().asArrayRef())))
    rank = b.add(b.mul(rank, size), b.rem(block, size));
  Value isListed = b.boolean(false);
  for (int64_t each : ranks)
    isListed = b.bitOr(b.equal(rank, each), isListed);
  b.when(isListed, [&] {
    Value first = b.index(ranks.front());
    RemoteArriveOp::create(b, barriers, isFree, first, b.index(1));
  });
  b.when(b.equal(rank, ranks.front()),
         [&] { awaitAndRenew(isFree, std::ssize(ranks)); });

  copy.getBarriersMutable().assign(barriers);
  copy.getBarrierIndexMutable().assign(isFull);
  b.setInsertionPointAfter(copy);
  ArriveOp::create(b, barriers, isFull, b.index(1));
  awaitAndRenew(isFull, 1);
}

static LogicalResult expandShorthands(LaunchOp launch) {
  for (Operation *op : collect<Operation *>(launch)) {
    if (isa<ThreadsOp>(op))
      return reportMissingPass(op, "tile-split-threads");
    if (auto im2col = dyn_cast<Im2colOp>(op))
      expand(im2col);
    else if (auto sort = dyn_cast<SortOp>(op))
      expandSort(sort);
    else if (auto print = dyn_cast<PrintOp>(op))
      expand(print);
    else if (auto copy = dyn_cast<CopyOp>(op); copy && copy.getAtomic())
      expandToLoop(copy);
    else if (copy && !copy.getMulticast().empty() && !copy.getBarriers())
      awaitMulticast(launch, copy);
    else if (auto atomic = dyn_cast<AtomicOp>(op);
             atomic && !op->use_empty() && !op->getParentOfType<ParallelOp>())
      shareResult(launch, atomic);
  }
  return success();
}

namespace {
struct ExpandShorthandsPass
    : tile::impl::ExpandShorthandsPassBase<ExpandShorthandsPass> {
  void runOnOperation() override {
    if (failed(forEachLaunch(getOperation(), Progress::Specialized,
                             expandShorthands)))
      signalPassFailure();
  }
};
} // namespace
