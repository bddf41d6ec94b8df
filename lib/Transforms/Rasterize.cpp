//===- Rasterize.cpp - Renumber blocks in panels --------------------------===//

#include "Tile/Dialect/Builder.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_RASTERIZEPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static LogicalResult rasterize(LaunchOp launch) {
  int64_t panel = launch.getStaticPanelAttr().getInt();
  if (panel == 0)
    return success();
  Block *body = launch.getBody();
  Value x = body->getArgument(0);
  Value y = body->getArgument(1);
  auto uses = llvm::to_vector(llvm::make_pointer_range(
      llvm::concat<OpOperand>(x.getUses(), y.getUses())));

  tile::Builder b(launch.getLoc(), body, body->begin());
  Value width = launch.getGrid()[0];
  bool spansRows = launch.getPanelOrder() == PanelOrder::Rows;
  Value panelled = spansRows ? launch.getGrid()[1] : width;
  Value length = spansRows ? width : launch.getGrid()[1];

  // The hardware starts blocks in row-major order.
  Value number = b.add(b.mul(y, width), x);
  Value first = spansRows ? b.sub(y, b.rem(y, panel))
                          : b.mul(b.div(number, b.mul(length, panel)), panel);
  auto [across, along] = b.placeInPanel(number, first, panel, panelled, length);

  for (OpOperand *use : uses)
    use->set((use->get() == y) == spansRows ? across : along);
  launch.setStaticPanel(0);
  return success();
}

namespace {
struct RasterizePass : tile::impl::RasterizePassBase<RasterizePass> {
  void runOnOperation() override {
    if (failed(forEachLaunch(getOperation(), Progress::Specialized, rasterize)))
      signalPassFailure();
  }
};
} // namespace
