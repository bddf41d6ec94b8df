//===- ExpandScans.cpp - Cumulative sums as loops -------------------------===//

#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Allocations.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_EXPANDSCANSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// A shorter chunk would cost more in barriers than it saves.
static constexpr int64_t kMinChunk = 16;

/// Scans a shared tile along `dim`, in place.
static void emitScan(tile::Builder &b, LaunchOp launch, Combiner combiner,
                     Value tile, size_t dim, bool isReversed) {
  auto type = cast<ShapedType>(tile.getType());
  int64_t length = type.getDimSize(dim);
  int64_t threadsPerLine = llvm::divideCeilSigned(
      countThreads(&*b.getInsertionPoint()), type.getNumElements() / length);
  int64_t chunk = std::min(
      length,
      std::max(kMinChunk, llvm::divideCeilSigned(length, threadsPerLine)));
  SmallVector<int64_t> chunks(type.getShape());
  chunks[dim] = llvm::divideCeilSigned(length, chunk);
  Value totals = chunks[dim] == 1 ? Value()
                                  : allocateShared(launch, b.getLoc(), chunks,
                                                   type.getElementType());
  auto mirror = [&](Value position) {
    return isReversed ? b.sub(b.index(length - 1), position) : position;
  };
  Value nothing = b.identity(combiner, type.getElementType());

  b.parallel(chunks, [&](ValueRange at) {
    auto step = [&](OpBuilder &, Location, Value offset, ValueRange carried) {
      SmallVector<Value> place = at;
      place[dim] = mirror(b.add(b.mul(at[dim], chunk), offset));
      Value sum =
          b.combine(combiner, carried.front(), LoadOp::create(b, tile, place));
      StoreOp::create(b, sum, tile, place);
      scf::YieldOp::create(b, sum);
    };
    Value first = b.index(0);
    Value end = b.index(chunk);
    auto loop = scf::ForOp::create(b, first, end, b.index(1), nothing, step);
    if (totals)
      StoreOp::create(b, loop.getResult(0), totals, at);
  });
  if (!totals)
    return;

  emitScan(b, launch, combiner, totals, dim, /*isReversed=*/false);
  b.parallel(type.getShape(), [&](ValueRange at) {
    SmallVector<Value> before = at;
    before[dim] = b.sub(b.div(mirror(at[dim]), chunk), 1);
    auto start = LoadOp::create(b, totals, before);
    start.setPadAttr(nothing.getDefiningOp<arith::ConstantOp>().getValue());
    Value own = LoadOp::create(b, tile, at);
    StoreOp::create(b, b.combine(combiner, start, own), tile, at);
  });
}

static LogicalResult expandScans(LaunchOp launch) {
  replaceCumsums(launch);
  for (ScanOp scan : collect<ScanOp>(launch)) {
    tile::Builder b(scan);
    ShapedType dest = scan.getDest().getType();
    Value work = scan.getDest();
    if (!isa<SharedType>(dest) || getWorkingType(dest) != dest.getElementType())
      work = allocateShared(launch, b.getLoc(), dest.getShape(),
                            getWorkingType(dest));
    if (work != scan.getSource())
      CopyOp::create(b, scan.getSource(), work);
    emitScan(b, launch, scan.getCombiner(), work, scan.getDim(),
             scan.getReverse());
    if (work != scan.getDest())
      CopyOp::create(b, work, scan.getDest());
    scan.erase();
  }
  return success();
}

namespace {
struct ExpandScansPass : tile::impl::ExpandScansPassBase<ExpandScansPass> {
  void runOnOperation() override {
    if (failed(
            forEachLaunch(getOperation(), Progress::Specialized, expandScans)))
      signalPassFailure();
  }
};
} // namespace
