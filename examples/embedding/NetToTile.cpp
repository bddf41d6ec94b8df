//===- NetToTile.cpp - Each layer as a launch -----------------------------===//

#include "Net.h"
#include "Tile/Dialect/Tile.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

static constexpr int64_t kSide = 128;
static constexpr int64_t kDepth = 32;

static void lower(net::LayerOp layer) {
  ImplicitLocOpBuilder b(layer.getLoc(), layer);
  Value c0 = arith::ConstantIndexOp::create(b, 0);
  Value side = arith::ConstantIndexOp::create(b, kSide);
  Value depth = arith::ConstantIndexOp::create(b, kDepth);
  Value zero = arith::ConstantOp::create(b, b.getF32FloatAttr(0));
  Value length = memref::DimOp::create(b, layer.getInput(), 1);
  auto countTiles = [&](int64_t dim) -> Value {
    return arith::CeilDivUIOp::create(
        b, memref::DimOp::create(b, layer.getOutput(), dim), side);
  };

  SmallVector<Value> grid = {countTiles(1), countTiles(0)};
  tile::LaunchOp::create(b, grid, /*threads=*/256, [&](ValueRange block) {
    Value left = tile::SharedOp::create(b, {kSide, kDepth}, b.getF16Type());
    Value right = tile::SharedOp::create(b, {kDepth, kSide}, b.getF16Type());
    Value sum = tile::FragmentOp::create(b, {kSide, kSide}, b.getF32Type());
    Value m = arith::MulIOp::create(b, block[1], side);
    Value n = arith::MulIOp::create(b, block[0], side);

    tile::FillOp::create(b, sum, zero);
    tile::PipelinedOp::create(b, c0, length, depth, /*stages=*/3, [&](Value k) {
      tile::CopyOp::create(b, layer.getInput(), left, {m, k});
      tile::CopyOp::create(b, layer.getWeights(), right, {k, n});
      tile::GemmOp::create(b, left, right, sum);
    });
    tile::ParallelOp::create(b, {kSide, kSide}, [&](ValueRange at) {
      Value old = tile::LoadOp::create(b, sum, at);
      tile::StoreOp::create(b, arith::MaximumFOp::create(b, old, zero), sum,
                            at);
    });
    tile::CopyOp::create(b, sum, layer.getOutput(), {m, n});
  });
  layer.erase();
}

namespace {
struct NetToTilePass : PassWrapper<NetToTilePass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(NetToTilePass)

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<tile::TileDialect, memref::MemRefDialect>();
  }
  void runOnOperation() override { getOperation()->walk(lower); }
};
} // namespace

std::unique_ptr<Pass> net::createNetToTilePass() {
  return std::make_unique<NetToTilePass>();
}
