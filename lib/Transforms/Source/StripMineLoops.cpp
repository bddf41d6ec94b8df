//===- StripMineLoops.cpp - Parallel loops of run-time extents ------------===//

#include "Tile/Analysis/Integers.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_STRIPMINELOOPSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// A dimension that cannot be longer than this needs only a mask.
static constexpr int64_t kMaxMaskedExtent = 4096;
/// The iterations that a thread has of each strip of the last dimension.
static constexpr int64_t kStripPerThread = 4;

static int64_t findMaximum(Operation *at, Value extent) {
  return IntegerAnalysis(at).getRange(extent).getSignedMax().getSExtValue();
}

/// Gives `loop` a constant extent along `dim`. Returns the first index of the
/// current strip, from a serial loop round it if there may be several.
static Value bound(ParallelOp loop, size_t dim, Value extent,
                   int64_t &constant) {
  tile::Builder b(loop);
  bool isLast = dim + 1 == loop.getExtents().size();
  constant = isLast ? countThreads(loop) * kStripPerThread : 1;
  // A bound in the extent's own expression is a tile's size. One from a
  // condition or an assumption may be far above the usual value, so it counts
  // only within one strip.
  int64_t most = findMaximum(loop, extent);
  if (most <= constant || findMaximum(loop->getParentOfType<ModuleOp>(),
                                      extent) <= kMaxMaskedExtent) {
    constant = std::max<int64_t>(most, 1);
    return b.index(0);
  }
  Value strips =
      b.apply<arith::FloorDivSIOp>(b.add(extent, constant - 1), constant);
  Value first = b.index(0);
  auto serial = scf::ForOp::create(b, first, strips, b.index(1));
  loop->moveBefore(serial.getBody()->getTerminator());
  b.setInsertionPoint(loop);
  return b.mul(serial.getInductionVar(), constant);
}

static LogicalResult stripMine(ParallelOp loop) {
  Block &body = *loop.getBody();
  Block original;
  original.getOperations().splice(original.end(), body.getOperations());
  tile::Builder b(loop);
  b.setInsertionPointToEnd(&body);

  SmallVector<int64_t> extents(loop.getExtents());
  ValueRange remaining = loop.getDynamicExtents();
  for (auto [dim, constant] : llvm::enumerate(extents)) {
    if (ShapedType::isStatic(constant))
      continue;
    Value extent = remaining.front();
    remaining = remaining.drop_front();
    Value variable = body.getArgument(dim);
    auto index =
        arith::AddIOp::create(b, bound(loop, dim, extent, constant), variable);
    variable.replaceAllUsesExcept(index, index);
    auto mask = scf::IfOp::create(
        b, b.compare(arith::CmpIPredicate::slt, index, extent));
    b.setInsertionPoint(mask.thenYield());
  }
  b.getInsertionBlock()->getOperations().splice(b.getInsertionPoint(),
                                                original.getOperations());
  loop.getDynamicExtentsMutable().clear();
  loop.setExtents(extents);
  return loop.verify();
}

namespace {
struct StripMineLoopsPass
    : tile::impl::StripMineLoopsPassBase<StripMineLoopsPass> {
  void runOnOperation() override {
    if (SmallVector<ParamOp> left = collect<ParamOp>(getOperation());
        !left.empty()) {
      (void)reportMissingPass(left.front(), "tile-specialize");
      return signalPassFailure();
    }
    // Outer loops come first, since their variables may bound the inner ones.
    SmallVector<ParallelOp> loops = collect<ParallelOp>(getOperation());
    llvm::erase_if(loops, [](ParallelOp loop) {
      return loop.getDynamicExtents().empty();
    });
    if (loops.empty())
      markAllAnalysesPreserved();
    for (ParallelOp loop : llvm::reverse(loops))
      if (failed(stripMine(loop)))
        return signalPassFailure();
  }
};
} // namespace
