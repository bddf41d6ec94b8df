//===- ClampFloat8.cpp - Make conversions to 8-bit floats saturate --------===//

#include "Tile/Dialect/Builder.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CLAMPFLOAT8PASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static void clamp(Operation *op, FloatType type) {
  tile::Builder b(op);
  Value from = op->getOperand(0);
  Value wide = isa<arith::UIToFPOp>(op)
                   ? arith::UIToFPOp::create(b, b.getF32Type(), from)
                   : b.convertElements(from, b.getF32Type());
  float largest =
      APFloat::getLargest(type.getFloatSemantics()).convertToFloat();
  wide =
      b.apply<arith::MinimumFOp>(wide, b.constant(b.getF32FloatAttr(largest)));
  wide =
      b.apply<arith::MaximumFOp>(wide, b.constant(b.getF32FloatAttr(-largest)));
  IRRewriter(b).replaceOpWithNewOp<arith::TruncFOp>(op, type, wide);
}

namespace {
struct ClampFloat8Pass : tile::impl::ClampFloat8PassBase<ClampFloat8Pass> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (collect<LaunchOp>(function).empty())
        continue;
      for (Operation *op : collect<Operation *>(function))
        if (isa<arith::TruncFOp, arith::SIToFPOp, arith::UIToFPOp>(op) &&
            isFloat8(op->getResultTypes().front()))
          clamp(op, cast<FloatType>(op->getResultTypes().front()));
    }
  }
};
} // namespace
