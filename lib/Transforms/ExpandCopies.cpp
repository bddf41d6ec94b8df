//===- ExpandCopies.cpp - Turn copies and fills into loops ----------------===//

#include "Copies.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_EXPANDCOPIESPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// The layout of the loop for `op`, or null if its tiles have none.
static FragmentLayoutAttr chooseLayout(LaunchOp launch, Operation *op) {
  SharedType shared;
  for (Type type : op->getOperandTypes()) {
    if (auto fragment = dyn_cast<FragmentType>(type))
      return fragment.getLayout();
    if (isa<SharedType>(type))
      shared = cast<SharedType>(type);
  }
  if (!shared.getLayout())
    return {};
  return FragmentLayoutAttr::get(
      op->getContext(), getCoalescedLayout(launch, shared.getShape(), {op}));
}

template <typename Op>
static void expandAll(LaunchOp launch) {
  for (Op op : collect<Op>(launch)) {
    FragmentLayoutAttr layout = chooseLayout(launch, op);
    expandToLoop(op).setLayoutAttr(layout);
  }
}

static LogicalResult expandCopies(LaunchOp launch) {
  expandAll<CopyOp>(launch);
  expandAll<FillOp>(launch);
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
