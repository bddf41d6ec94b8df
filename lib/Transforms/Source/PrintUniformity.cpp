//===- PrintUniformity.cpp - The uniformity of values, as remarks ---------===//

#include "Tile/Analysis/Uniformity.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"

namespace mlir::tile {
#define GEN_PASS_DEF_PRINTUNIFORMITYPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static LogicalResult printUniformity(LaunchOp launch) {
  for (Operation *code : collect<Operation *>(launch)) {
    if (!isa<SimtOp, ThreadsOp>(code))
      continue;
    UniformityAnalysis analysis(code);
    code->walk<WalkOrder::PreOrder>([&](Operation *op) {
      auto describe = [&](Value result) {
        return stringifyUniformity(analysis.get(result).uniformity);
      };
      if (op->getNumResults() != 0)
        remarkAnalysis(
            op->getLoc(), topic::kAnalysis,
            llvm::join(llvm::map_range(op->getResults(), describe), ", "));
    });
  }
  return success();
}

namespace {
struct PrintUniformityPass
    : tile::impl::PrintUniformityPassBase<PrintUniformityPass> {
  void runOnOperation() override {
    if (failed(forEachLaunch(getOperation(), Progress::Simt, printUniformity)))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};
} // namespace
