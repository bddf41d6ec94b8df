//===- TileToInlinePTX.cpp - Instructions that nvvm lacks -----------------===//

#include "Tile/Conversion/Passes.h"
#include "Tile/Dialect/Tile.h"
#include "Tile/Transforms/Prerequisites.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILETOINLINEPTXPASS
#include "Tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static void replaceByPtx(Operation *op, StringRef text, StringRef constraints,
                         bool hasSideEffects) {
  IRRewriter(op).replaceOpWithNewOp<LLVM::InlineAsmOp>(
      op, op->getResultTypes().front(), op->getOperands(), text, constraints,
      hasSideEffects, /*is_align_stack=*/false, LLVM::TailCallKind::None,
      /*asm_dialect=*/nullptr, /*operand_attrs=*/nullptr);
}

static StringRef getMnemonic(Approximation function) {
  switch (function) {
  case Approximation::Exp2:
    return "ex2.approx.ftz.f32";
  case Approximation::Log2:
    return "lg2.approx.ftz.f32";
  case Approximation::Rsqrt:
    return "rsqrt.approx.ftz.f32";
  case Approximation::Tanh:
    return "tanh.approx.f32";
  }
  llvm_unreachable("the verifier knows no other");
}

namespace {
struct TileToInlinePTXPass
    : tile::impl::TileToInlinePTXPassBase<TileToInlinePTXPass> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    for (NamedBarrierOp barrier : collect<NamedBarrierOp>(getOperation())) {
      rewriter.setInsertionPoint(barrier);
      auto constant = [&](IntegerAttr value) -> Value {
        return LLVM::ConstantOp::create(rewriter, barrier.getLoc(), value);
      };
      // The intrinsic tells LLVM that the barrier is convergent.
      rewriter.replaceOpWithNewOp<LLVM::CallIntrinsicOp>(
          barrier,
          rewriter.getStringAttr("llvm.nvvm.barrier.cta.sync.aligned.count"),
          ValueRange{constant(barrier.getIdAttr()),
                     constant(barrier.getThreadsAttr())});
    }
    for (PinOp pin : collect<PinOp>(getOperation()))
      replaceByPtx(pin, "", "=f,0", /*hasSideEffects=*/true);
    for (ApproximateOp op : collect<ApproximateOp>(getOperation()))
      replaceByPtx(op, getMnemonic(op.getFunction()).str() + " $0, $1;", "=f,f",
                   /*hasSideEffects=*/false);
  }
};
} // namespace
