//===- SplitGrid.cpp - Grid barriers as the ends of kernels ---------------===//

#include "Fission.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Functions.h"
#include "Tile/Analysis/LiveRanges.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SPLITGRIDPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {
class GridFission : public Fission {
public:
  explicit GridFission(LaunchOp launch)
      : Fission(launch), launch(launch), host(launch) {
    launch.walk([&](Operation *op) {
      if (isa<SharedOp, FragmentOp>(op))
        tiles.push_back(op->getResult(0));
    });
  }

private:
  bool isBarrier(Operation *op) const override { return isa<SyncGridOp>(op); }
  bool canRunOutside(Operation *op) const override {
    return isa<arith::ArithDialect, scf::SCFDialect>(op->getDialect()) ||
           isa<memref::DimOp>(op) ||
           (isa<math::MathDialect>(op->getDialect()) &&
            !isExpandedFunction(op));
  }
  StringRef explainObstacle() const override { return "only the kernel knows"; }

  Operation *createPiece(tile::Builder &b) override {
    Operation *piece = b.cloneWithoutRegions(*whole);
    Block &body = piece->getRegion(0).emplaceBlock();
    for (BlockArgument index : launch.getBody()->getArguments())
      body.addArgument(index.getType(), index.getLoc());
    return piece;
  }

  Value allocateForBlocks(Location loc, ArrayRef<int64_t> own, Type element) {
    Value blocks = host.index(1);
    for (Value count : launch.getGrid())
      blocks = host.mul(blocks, host.max(count, 0));
    SmallVector<int64_t> shape = {ShapedType::kDynamic};
    llvm::append_range(shape, own);
    return WorkspaceOp::create(host, loc, MemRefType::get(shape, element),
                               blocks);
  }
  Value allocateCells(Location loc, Type element) override {
    return allocateForBlocks(loc, {}, element);
  }
  Value emitMemberIndex(tile::Builder &b, Block &piece) override {
    Value number = b.index(0);
    for (auto [count, index] :
         llvm::zip(launch.getGrid(), piece.getArguments()))
      number = b.add(b.mul(number, count), index);
    return number;
  }

  void finish() override {
    for (Value tile : tiles)
      carry(tile);
  }

  /// Saves a tile after each piece that writes it, and restores it in each that
  /// may need the old value.
  void carry(Value tile) {
    SmallVector<Value> versions;
    for (Operation *piece : pieces)
      if (Value own = imports[piece].lookupOrDefault(tile);
          own.getParentBlock()->getParentOp() == piece && !own.use_empty())
        versions.push_back(own);
    auto needsOldValue = [&](Value own) {
      Block *body = own.getParentBlock();
      bool mayFollowAnother =
          versions.size() > 1 || body->getParentOp()->getParentOp() != whole;
      return mayFollowAnother && !overwrites(findFirstUser(*body, own), own);
    };
    if (llvm::none_of(versions, needsOldValue))
      return;

    auto type = cast<ShapedType>(tile.getType());
    Value saved = allocateForBlocks(tile.getLoc(), {type.getNumElements()},
                                    type.getElementType());
    for (Value own : versions) {
      Block *body = own.getParentBlock();
      bool isWritten = mayWrite(body->getParentOp(), Memory::of(own));
      tile::Builder b(tile.getLoc(), findFirstUser(*body, own));
      if (needsOldValue(own))
        transfer(b, own, saved, /*saves=*/false);
      b.setInsertionPointToEnd(body);
      if (isWritten)
        transfer(b, own, saved, /*saves=*/true);
    }
  }

  void transfer(tile::Builder &b, Value tile, Value saved, bool saves) {
    ArrayRef<int64_t> shape = cast<ShapedType>(tile.getType()).getShape();
    Value block = emitMemberIndex(b, *tile.getParentBlock());
    b.parallel(shape, [&](ValueRange at) {
      SmallVector<Value> place = {block, b.linearize(at, shape)};
      if (saves)
        StoreOp::create(b, LoadOp::create(b, tile, at), saved, place);
      else
        StoreOp::create(b, LoadOp::create(b, saved, place), tile, at);
    });
  }

  LaunchOp launch;
  tile::Builder host;
  SmallVector<Value> tiles;
};
} // namespace

/// Control flow that moves to the host must not run for a grid with no blocks.
static void guardAgainstEmptyGrid(LaunchOp launch) {
  tile::Builder b(launch);
  Value hasBlocks = b.boolean(true);
  for (Value count : launch.getGrid())
    hasBlocks =
        b.bitAnd(b.compare(arith::CmpIPredicate::sgt, count, 0), hasBlocks);
  if (!matchPattern(hasBlocks, m_One()))
    launch->moveBefore(scf::IfOp::create(b, hasBlocks).thenYield());
}

static LogicalResult splitGrid(LaunchOp launch) {
  SmallVector<SyncGridOp> barriers = collect<SyncGridOp>(launch);
  if (barriers.empty())
    return success();
  if (SmallVector<ThreadsOp> left = collect<ThreadsOp>(launch); !left.empty())
    return reportMissingPass(left.front(), "tile-split-threads");
  // The host has no pipelined loops, and no load may be prefetched across a
  // barrier.
  for (PipelinedOp loop : collect<PipelinedOp>(launch))
    if (!collect<SyncGridOp>(loop).empty())
      replaceByPlainLoop(loop);
  if (llvm::any_of(barriers, [&](SyncGridOp barrier) {
        return barrier->getParentOp() != launch;
      }))
    guardAgainstEmptyGrid(launch);
  if (failed(GridFission(launch).run()))
    return failure();
  for (SyncGridOp barrier : barriers)
    barrier.erase();
  return success();
}

namespace {
struct SplitGridPass : tile::impl::SplitGridPassBase<SplitGridPass> {
  void runOnOperation() override {
    if (failed(forEachLaunch(getOperation(), Progress::Specialized, splitGrid)))
      signalPassFailure();
  }
};
} // namespace
