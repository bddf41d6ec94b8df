//===- Votes.cpp - Votes, reductions and barriers of a warp ---------------===//

#include "Kernel.h"

using namespace mlir;
using namespace mlir::tile;

/// Upstream's pattern refuses the unsigned kinds.
static void lowerReduction(gpu::SubgroupReduceOp reduce) {
  using From = gpu::AllReduceOperation;
  using To = NVVM::ReduxKind;
  static const llvm::SmallDenseMap<From, To, 16> kinds = {
      {From::ADD, To::ADD},    {From::MAXSI, To::MAX},  {From::MINSI, To::MIN},
      {From::MAXUI, To::UMAX}, {From::MINUI, To::UMIN}, {From::AND, To::AND},
      {From::OR, To::OR},      {From::XOR, To::XOR}};
  tile::Builder b(reduce);
  IRRewriter(b).replaceOp(
      reduce, NVVM::ReduxOp::create(b, reduce.getType(), reduce.getValue(),
                                    kinds.at(reduce.getOp()), b.i32(-1)));
}

/// tile-converge-warps has made every lane run these.
void tile::lowerVotes(gpu::GPUFuncOp function) {
  llvm::for_each(collect<gpu::SubgroupReduceOp>(function), lowerReduction);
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
