//===- TileToLLVM.cpp - Host code in the LLVM dialect ---------------------===//

#include "Tile/Conversion/Common/Debugging.h"
#include "Tile/Conversion/Common/ToLLVM.h"
#include "Tile/Conversion/Host/RuntimeCalls.h"
#include "Tile/Conversion/Passes.h"
#include "Tile/Dialect/Tile.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILETOLLVMPASS
#include "Tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// These printing and assertion ops come from the reference's kernels.
static void lowerDebugOps(ModuleOp module) {
  for (gpu::PrintfOp print : collect<gpu::PrintfOp>(module)) {
    HostBuilder b(print);
    auto words = llvm::map_to_vector(print.getArgs(), [&](Value each) {
      return b.bitcast(each, b.getI64Type());
    });
    b.call("tilePrint", {b.text(print.getFormat()), b.array(words)});
    print.erase();
  }
  for (cf::AssertOp assertion : collect<cf::AssertOp>(module)) {
    HostBuilder(assertion).require(assertion.getArg(), assertion.getMsg());
    assertion.erase();
  }
}

namespace {
struct TileToLLVMPass : tile::impl::TileToLLVMPassBase<TileToLLVMPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    LLVMTypeConverter converter(&getContext());
    lowerDebugOps(module);
    ConversionTarget target(getContext());
    RewritePatternSet patterns(&getContext());
    populateSCFToControlFlowConversionPatterns(patterns);
    if (failed(lowerToLLVM(module, converter, std::move(patterns), target)))
      return signalPassFailure();
    for (Operation *op : collect<Operation *>(module))
      guardDivision(op, [&](Value isUndefined) {
        HostBuilder b(op);
        b.call("tileCheckDivision",
               {b.text(describePlace(op->getLoc())),
                LLVM::ZExtOp::create(b, b.getI64Type(), isUndefined)});
      });
  }
};
} // namespace
