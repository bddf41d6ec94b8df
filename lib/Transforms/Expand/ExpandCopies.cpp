//===- ExpandCopies.cpp - Turn copies and fills into loops ----------------===//

#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Copies.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_EXPANDCOPIESPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static LogicalResult expandCopies(LaunchOp launch) {
  for (Operation *op : collect<Operation *>(launch))
    if (isa<CopyOp, FillOp>(op))
      expandWithLayout(op);
  return success();
}

namespace {
struct ExpandCopiesPass : tile::impl::ExpandCopiesPassBase<ExpandCopiesPass> {
  void runOnOperation() override {
    if (failed(
            forEachLaunch(getOperation(), Progress::Specialized, expandCopies)))
      signalPassFailure();
  }
};
} // namespace
