//===- PadBlocks.cpp - Blocks of whole warps ------------------------------===//

#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Allocations.h"
#include "Tile/Transforms/Utils/Predication.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile {
#define GEN_PASS_DEF_PADBLOCKSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Lets only the first `count` threads run `code`.
static void restrictThreads(ThreadsOp code, int64_t count) {
  Block &body = code.getRegion().front();
  tile::Builder b(code.getLoc(), code.getContext());
  b.setInsertionPointToStart(&body);
  auto branch = scf::IfOp::create(b, b.less(body.getArgument(0), count));
  branch.thenBlock()->getOperations().splice(
      branch.thenBlock()->begin(), body.getOperations(),
      ++branch->getIterator(), body.end());
  convergeTileOps(code);
}

static LogicalResult padBlock(LaunchOp launch) {
  if (auto left = collect<SimtOp>(launch); !left.empty())
    return reportMissingPass(left.front(), "tile-lower-simt");
  int64_t threads = launch.getThreads();
  int64_t warpSize = getChip(launch).warpSize;
  if (threads % warpSize == 0)
    return success();
  launch.setStaticThreads(llvm::divideCeilSigned(threads, warpSize) * warpSize);
  for (Operation *op : collect<Operation *>(launch)) {
    // A given layout is for too few threads, and by now it changes speed only.
    dropLayout(op);
    TypeSwitch<Operation *>(op).Case<ArriveOp, RemoteArriveOp>(
        [&](auto arrive) {
          if (!arrive.getCount())
            arrive.getCountMutable().assign(tile::Builder(op).index(threads));
        });
  }
  for (ThreadsOp code : collect<ThreadsOp>(launch))
    restrictThreads(code, threads);
  return success();
}

namespace {
struct PadBlocksPass : tile::impl::PadBlocksPassBase<PadBlocksPass> {
  void runOnOperation() override {
    if (failed(forEachLaunch(getOperation(), Progress::Simt, padBlock)))
      signalPassFailure();
  }
};
} // namespace
