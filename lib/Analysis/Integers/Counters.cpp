//===- Counters.cpp - The variables of loops, grids and threads -----------===//

#include "Tile/Analysis/Integers.h"
#include "Tile/Dialect/Internals.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::tile;

LoopLikeOpInterface tile::getCountedLoop(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument)
    return {};
  auto loop = dyn_cast<LoopLikeOpInterface>(argument.getOwner()->getParentOp());
  return isa_and_present<scf::ForOp, PipelinedOp>(loop.getOperation()) &&
                 loop.getSingleInductionVar() == value
             ? loop
             : nullptr;
}

/// How many values an argument of one of Tile's regions takes, or null.
static OpFoldResult getExtent(BlockArgument argument) {
  Operation *owner = argument.getOwner()->getParentOp();
  mlir::Builder b(owner);
  if (auto loop = dyn_cast<ParallelOp>(owner))
    return getMixedValues(loop.getExtents(), loop.getDynamicExtents(),
                          b)[argument.getArgNumber()];
  auto launch = isa<LaunchOp>(owner) ? cast<LaunchOp>(owner)
                                     : owner->getParentOfType<LaunchOp>();
  if (!launch)
    return {};
  // The blocks of a persistent launch are not the points of its grid.
  if (owner == launch && launch->hasAttr(kPersistentAttr))
    return b.getIndexAttr(INT32_MAX);
  if (isa<LaunchOp, PersistentOp>(owner))
    return launch.getGrid()[argument.getArgNumber()];
  if (isa<SimtOp, ThreadsOp>(owner) && !launch.getDynamicThreads())
    return b.getIndexAttr(countThreads(owner));
  return {};
}

std::optional<Counter> Counter::of(Value value) {
  if (LoopLikeOpInterface loop = getCountedLoop(value))
    return Counter{loop->getOperand(0), loop->getOperand(1),
                   loop->getOperand(2)};
  auto argument = dyn_cast<BlockArgument>(value);
  OpFoldResult extent = argument ? getExtent(argument) : nullptr;
  if (!extent)
    return std::nullopt;
  mlir::Builder b(value.getContext());
  return Counter{b.getIndexAttr(0), extent, b.getIndexAttr(1)};
}
