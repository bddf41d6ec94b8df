//===- Mbarriers.cpp - The author's own mbarriers -------------------------===//

#include "Kernel.h"
#include "Tile/Analysis/Integers.h"
#include "Tile/Conversion/Common/Storage.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::tile;

static Value emitModulo(tile::Builder &b, Operation *user, Value index,
                        int64_t count) {
  if (IntegerAnalysis(user, Trust::NoOverflow).isNonNegative(index) ||
      llvm::isPowerOf2_64(count))
    return b.rem(index, count);
  Value rest = b.apply<arith::RemSIOp>(index, count);
  Value isNegative = b.compare(arith::CmpIPredicate::slt, rest, 0);
  return b.select(isNegative, b.add(rest, count), rest);
}

/// With a `count`, only that many threads arrive, once all have come this far.
static void inArrivingThreads(Kernel &kernel, tile::Builder &b, Operation *op,
                              Value count, function_ref<void()> body) {
  if (!count)
    return body();
  BarrierOp::create(b, /*warp=*/kernel.getTeam(op).threads ==
                           kernel.getWarpSize());
  b.when(b.less(emitThreadId(b), b.toI32(count)), body);
}

/// Arrivals and waits by themselves order accesses only within a block.
static void emitClusterFence(tile::Builder &b) {
  LLVM::FenceOp::create(b, LLVM::AtomicOrdering::acq_rel, "cluster");
}

static void lower(Kernel &kernel, MbarriersOp op) {
  bool isShared = llvm::any_of(op->getUsers(), llvm::IsaPred<RemoteArriveOp>);
  Value group = kernel.addMbarriers(op.getArrivals());
  for (Operation *user : llvm::make_early_inc_range(op->getUsers())) {
    tile::Builder b(user);
    auto at = [&](Value index) {
      return Mbarrier{group,
                      emitModulo(b, user, index, std::ssize(op.getArrivals()))};
    };
    if (auto arrive = dyn_cast<ArriveOp>(user)) {
      inArrivingThreads(kernel, b, user, arrive.getCount(),
                        [&] { at(arrive.getIndex()).arrive(b); });
    } else if (auto remote = dyn_cast<RemoteArriveOp>(user)) {
      inArrivingThreads(kernel, b, user, remote.getCount(), [&] {
        emitClusterFence(b);
        at(remote.getIndex()).arriveAt(b, b.toI32(remote.getRank()));
      });
    } else if (auto await = dyn_cast<AwaitPhaseOp>(user)) {
      Value isOdd = b.equal(b.bitAnd(await.getParity(), 1), 1);
      at(await.getIndex()).wait(b, isOdd);
      if (isShared)
        emitClusterFence(b);
    } else {
      auto load = cast<TmaLoadOp>(user);
      SharedType tile = load.getTile().getType();
      Mbarrier barrier = at(load.getBarrierIndex());
      kernel.inFirstWarp(b, load, [&] {
        Kernel::inOneLane(b, [&] {
          barrier.expect(b, bytesOf(tile, tile.getNumElements()));
          emitTmaLoad(b, load, getArenaOffset(load.getTile()), barrier);
        });
      });
    }
    user->erase();
  }
  op.erase();
}

void tile::lowerMbarriers(Kernel &kernel) {
  for (MbarriersOp op : collect<MbarriersOp>(kernel.getFunction()))
    lower(kernel, op);
}
