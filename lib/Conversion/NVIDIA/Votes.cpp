//===- Votes.cpp - Votes and barriers of a warp ---------------------------===//

#include "Kernel.h"

using namespace mlir;
using namespace mlir::tile;

/// tile-converge-warps has made every lane run these.
void tile::lowerVotes(gpu::GPUFuncOp function) {
  for (Operation *op : collect<Operation *>(function)) {
    if (!isa<BallotOp, MatchOp, SyncWarpOp>(op))
      continue;
    Builder b(op);
    Value all = b.i32(-1);
    Value lanes;
    if (isa<BallotOp>(op))
      lanes = NVVM::VoteSyncOp::create(b, all.getType(), all, op->getOperand(0),
                                       NVVM::VoteSyncKind::ballot);
    else if (isa<MatchOp>(op))
      lanes = NVVM::MatchSyncOp::create(
          b, all.getType(), all, op->getOperand(0), NVVM::MatchSyncKind::any);
    else
      NVVM::SyncWarpOp::create(b, all);
    if (lanes)
      op->getResult(0).replaceAllUsesWith(b.resize(lanes, 64));
    op->erase();
  }
}
