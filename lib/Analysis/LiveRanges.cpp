//===- LiveRanges.cpp - When each tile holds a value ----------------------===//

#include "Tile/Analysis/LiveRanges.h"

#include "Tile/Analysis/Accesses.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Assert.h"

using namespace mlir;
using namespace mlir::tile;

SmallVector<Operation *> tile::getTileUsers(Value tile) {
  SmallVector<Operation *> users(tile.getUsers());
  for (size_t next = 0; next < users.size(); ++next)
    if (isa<SliceOp, ViewOp>(users[next]))
      llvm::append_range(users, users[next]->getUsers());
  return users;
}

/// The ops of `block` that use `value`, themselves or in their regions.
static SmallVector<Operation *> findUsers(Block &block, Value value) {
  SmallVector<Operation *> users;
  for (Operation *user : getTileUsers(value))
    if (Operation *op = block.findAncestorOpInBlock(*user))
      users.push_back(op);
  llvm::sort(users, std::mem_fn(&Operation::isBeforeInBlock));
  return users;
}

Operation *tile::findFirstUser(Block &block, Value value) {
  SmallVector<Operation *> users = findUsers(block, value);
  return users.empty() ? nullptr : users.front();
}

Operation *tile::findPreviousUser(Operation *op, Value value) {
  SmallVector<Operation *> users = findUsers(*op->getBlock(), value);
  llvm::erase_if(users,
                 [&](Operation *user) { return !user->isBeforeInBlock(op); });
  return users.empty() ? nullptr : users.back();
}

Operation *tile::findLastUser(Block &block, Value value) {
  SmallVector<Operation *> users = findUsers(block, value);
  return users.empty() ? nullptr : users.back();
}

/// Walks back from `reader` until something overwrites `tile`, and tells
/// whether it can meet `loop` on the way.
static bool mayReadFrom(Operation *reader, Value tile, Operation *loop) {
  for (Operation *op = reader; !isa<LaunchOp>(op); op = op->getParentOp()) {
    if (isa<LoopLikeOpInterface>(op) && op->isAncestor(loop))
      return true;
    for (Operation *earlier = op->getPrevNode(); earlier;
         earlier = earlier->getPrevNode()) {
      if (earlier->isAncestor(loop))
        return true;
      if (overwrites(earlier, tile))
        return false;
    }
  }
  return false;
}

bool tile::isLiveIn(Value tile, Operation *loop) {
  Operation *first = findFirstUser(loop->getRegion(0).front(), tile);
  return first && !overwrites(first, tile);
}

bool tile::isLiveOut(Value tile, Operation *loop) {
  return llvm::any_of(getTileUsers(tile), [&](Operation *user) {
    return !loop->isAncestor(user) && mayRead(user, Memory::of(tile)) &&
           mayReadFrom(user, tile, loop);
  });
}

LiveRanges::LiveRanges(LaunchOp launch) : launch(launch) {
  int64_t position = 0;
  launch->walk([&](Operation *op, const WalkStage &stage) {
    if (stage.isBeforeAllRegions())
      spans[op].first = ++position;
    // A parallel loop is one step: its iterations have no order.
    if (isa<ParallelOp>(op) || stage.isAfterAllRegions()) {
      spans[op].last = stage.isBeforeAllRegions() ? position : ++position;
      return WalkResult::skip();
    }
    return WalkResult::advance();
  });
}

/// The innermost block outside parallel loops that holds all of `ops`.
static Block *findCommonBlock(ArrayRef<Operation *> ops) {
  Operation *first = ops.front();
  if (auto loop = first->getParentOfType<ParallelOp>())
    first = loop;
  Block *block = first->getBlock();
  for (Operation *op : ops)
    while (!block->findAncestorOpInBlock(*op))
      block = block->getParentOp()->getBlock();
  return block;
}

std::optional<LiveRange> LiveRanges::get(Value allocation) const {
  SmallVector<Operation *> users = getTileUsers(allocation);
  bool isFilledEarly = llvm::any_of(users, isInProducer);
  llvm::erase_if(users, isInProducer);
  if (users.empty())
    return std::nullopt;

  Block *block = findCommonBlock(users);
  Operation *first = findFirstUser(*block, allocation);
  Operation *last = findLastUser(*block, allocation);
  TILE_ASSERT(first && last, "the common block holds no user");
  if (!overwrites(first, allocation))
    for (Operation *op = block->getParentOp(); op != launch;
         op = op->getParentOp())
      if (isa<LoopLikeOpInterface>(op))
        first = last = op;
  return LiveRange{isFilledEarly ? 0 : spans.at(first).first,
                   spans.at(last).last};
}
