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
    for (PinOp pin : collect<PinOp>(getOperation())) {
      rewriter.setInsertionPoint(pin);
      rewriter.replaceOpWithNewOp<LLVM::InlineAsmOp>(
          pin, pin.getType(), pin.getValue(), /*asm_string=*/"",
          /*constraints=*/"=f,0",
          /*has_side_effects=*/true, /*is_align_stack=*/false,
          LLVM::TailCallKind::None,
          /*asm_dialect=*/nullptr, /*operand_attrs=*/nullptr);
    }
  }
};
} // namespace
