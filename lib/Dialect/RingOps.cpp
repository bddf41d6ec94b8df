//===- RingOps.cpp - Multi-buffering and ping-pong ------------------------===//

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
    if (!load || load.getSignal() || load.getBarriers() ||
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

static LogicalResult verifyPingPong(Operation *op) {
  const Chip &chip = getChip(op);
  auto roles = op->getParentOfType<RolesOp>();
  if (!chip.registerExchange || !roles ||
      !roles.getRoles().front().isAncestor(op->getParentRegion()) ||
      roles.getThreads().front() % chip.registerExchange->groupThreads != 0 ||
      roles.getThreads().front() == chip.registerExchange->groupThreads)
    return op->emitOpError("must be in a first role of several warpgroups");
  // The last role's named barrier would collide with the first ping-pong one.
  if (roles.getNumRegions() == kMaxRoles)
    return op->emitOpError("needs fewer than ") << kMaxRoles << " roles";
  return success();
}

LogicalResult TakeTurnOp::verify() { return verifyPingPong(*this); }
LogicalResult PassTurnOp::verify() { return verifyPingPong(*this); }

Location RingOp::getLocOfTile(size_t index) {
  auto fused = dyn_cast<FusedLoc>(getLoc());
  return fused && index < fused.getLocations().size()
             ? fused.getLocations()[index]
             : getLoc();
}
