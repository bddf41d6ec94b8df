//===- RingOps.cpp - Queues of tiles, and warp roles ----------------------===//

#include "Tile/Dialect/Internals.h"
#include "Verifiers.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::isFilledByThreads(Value ring) {
  auto op = ring.getDefiningOp<RingOp>();
  return op && op.getByThreads();
}

LogicalResult ProduceOp::verify() {
  if (!llvm::equal(getBody()->getArgumentTypes(),
                   getRing().getType().getTiles()))
    return emitOpError("needs one block argument for each tile of the ring");
  if (isFilledByThreads(getRing()))
    return success();
  for (Operation &op : *getBody()) {
    auto load = dyn_cast<TmaLoadOp>(op);
    if (!load || load.getSignal() ||
        load.getTile().getParentBlock() != getBody())
      return op.emitOpError("is not a load that fills a tile of the slot");
  }
  return success();
}

LogicalResult ReleaseOp::verify() {
  int64_t slots = getRing().getType().getSlots();
  if (std::cmp_greater_equal(getKeep(), slots))
    return emitOpError("would keep all ")
           << slots << " slots, so the producer would wait for ever";
  return success();
}

static LogicalResult verifyTurn(Operation *op) {
  const Chip &chip = getChip(op);
  auto roles = op->getParentOfType<RolesOp>();
  if (!chip.registerExchange || !roles ||
      !roles.getRoles().front().isAncestor(op->getParentRegion()) ||
      roles.getThreads().front() % chip.registerExchange->groupThreads != 0 ||
      roles.getThreads().front() == chip.registerExchange->groupThreads)
    return op->emitOpError("must be in a first role of several warpgroups");
  return success();
}

LogicalResult TakeTurnOp::verify() { return verifyTurn(*this); }
LogicalResult PassTurnOp::verify() { return verifyTurn(*this); }

RolesOp tile::getRoles(LaunchOp launch) {
  Block &body = *launch.getBody();
  return body.empty() ? nullptr : dyn_cast<RolesOp>(body.back());
}

int64_t RolesOp::getFirstThread(unsigned role) {
  int64_t unit =
      getRegisters() ? getChip(*this).registerExchange->groupThreads : 1;
  int64_t first = 0;
  for (int64_t threads : getThreads().take_front(role))
    first += llvm::divideCeilSigned(threads, unit) * unit;
  return first;
}

LogicalResult RolesOp::verify() {
  const Chip &chip = getChip(*this);
  Operation *next = (*this)->getNextNode();
  if (!(*this)->getParentOp()->hasAttr("gpu.kernel") &&
      !isa<LaunchOp>((*this)->getParentOp()))
    return emitOpError("must stand directly in a kernel");
  if (next && !next->hasTrait<OpTrait::IsTerminator>())
    return emitOpError("must be the last op of its kernel");
  if (getRoles().empty() || getThreads().size() != getRoles().size() ||
      getRegisters().value_or(getThreads()).size() != getRoles().size())
    return emitOpError("needs one count for each of its roles");
  for (int64_t threads : getThreads())
    if (threads < 1 || threads > chip.maxThreadsPerBlock ||
        threads % chip.warpSize != 0)
      return emitOpError("needs whole warps for each role, up to ")
             << chip.maxThreadsPerBlock << " threads, found " << threads;
  if (failed(verifyThreadCount(*this, getThreads().front())))
    return failure();
  if (!getRegisters())
    return getBlocksPerSm() == 1
               ? success()
               : emitOpError("takes 'blocks_per_sm' only with 'registers'");

  if (!chip.registerExchange || getBlocksPerSmAttr().getInt() < 1)
    return emitOpError("cannot exchange registers here");
  int64_t fewest = chip.registerExchange->producerRegisters.back();
  for (int64_t count : getRegistersAttr().asArrayRef())
    if (count < fewest || count > chip.maxRegistersPerThread ||
        count % chip.registerGranule != 0)
      return emitOpError("needs register counts that are multiples of ")
             << chip.registerGranule << " from " << fewest << " to "
             << chip.maxRegistersPerThread << ", found " << count;
  int64_t wanted = 0;
  for (auto [role, count] : llvm::enumerate(getRegistersAttr().asArrayRef()))
    wanted += count * (getFirstThread(role + 1) - getFirstThread(role));
  int64_t threads = getFirstThread(getNumRegions());
  int64_t pool =
      threads * chip.getRegisterBudget(threads, getBlocksPerSmAttr().getInt());
  if (wanted > pool)
    return emitOpError("asks for ")
           << wanted << " registers, but the block has " << pool;
  return success();
}
