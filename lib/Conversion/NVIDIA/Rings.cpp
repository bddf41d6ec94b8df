//===- Rings.cpp - Multi-buffering by TMA or cp.async ---------------------===//

#include "Kernel.h"
#include "Tile/Analysis/Resources.h"
#include "Tile/Conversion/Common/Storage.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

/// A `tile.produce` that multicasts to other blocks of the cluster, or null.
static Operation *findMulticast(RingOp ring) {
  for (Operation *user : ring->getUsers())
    if (llvm::any_of(collect<TmaLoadOp>(user),
                     std::mem_fn(&TmaLoadOp::getMulticast)))
      return user;
  return nullptr;
}

namespace {
/// Each slot has two mbarriers. A phase of `full` ends when the slot's bytes
/// have landed, and one of `empty` when every consumer warp has released the
/// slot. With cluster multicast, that is every consumer warp of the cluster.
class TmaRing {
public:
  TmaRing(Kernel &kernel, RingOp op)
      : kernel(kernel), op(op), slots(op.getType().getSlots()),
        isMulticast(findMulticast(op)) {
    mlir::Builder b(op.getContext());
    auto users = op->getUsers();
    auto release = llvm::find_if(users, llvm::IsaPred<ReleaseOp>);
    Team consumers = kernel.getTeam(release == users.end() ? op : *release);
    full = kernel.addMbarriers(SmallVector<int64_t>(slots, 1));
    empty = kernel.addMbarriers(
        SmallVector<int64_t>(slots, consumers.threads / kernel.getWarpSize()),
        isMulticast);

    auto addCounter = [&] {
      return kernel.addVariable(b.getI32IntegerAttr(0));
    };
    // A fresh mbarrier counts the phase before its first as ended, so the
    // producer's first pass over the slots does not wait.
    producer = {addCounter(), kernel.addVariable(b.getBoolAttr(true))};
    consumer = {addCounter(), kernel.addVariable(b.getBoolAttr(false))};
    oldestHeld = addCounter();
    heldCount = addCounter();
  }

  void lower(ProduceOp produce) {
    tile::Builder b(produce);
    Position next = advance(b, producer);
    int64_t bytes = 0;
    for (TmaLoadOp load : produce.getOps<TmaLoadOp>())
      bytes += getSharedBytes(load.getTile().getType());

    kernel.inFirstWarp(b, produce, [&] {
      if (!produce.getFresh())
        Mbarrier{empty, next.slot}.wait(b, next.parity);
      Kernel::inOneLane(b, [&] {
        Mbarrier landed{full, next.slot};
        landed.arriveExpecting(b, bytes);
        for (TmaLoadOp load : produce.getOps<TmaLoadOp>()) {
          unsigned tile = cast<BlockArgument>(load.getTile()).getArgNumber();
          emitTmaLoad(b, load, emitArenaOffset(b, op, next.slot, tile), landed);
        }
      });
    });
  }

  void lower(ConsumeOp consume) {
    tile::Builder b(consume);
    Position next = advance(b, consumer);
    heldCount.set(b, b.add(heldCount.get(b), 1));
    Mbarrier{full, next.slot}.wait(b, next.parity);
    bindSlot(b, op, next.slot, consume.getTiles());
  }

  void lower(ReleaseOp release) {
    tile::Builder b(release);
    Value held = heldCount.get(b);
    Value slot = oldestHeld.get(b);
    Value isDue = b.less(b.i32(release.getKeepAttr().getInt()), held);
    Value lane = kernel.getLane();
    Value arrives =
        isMulticast ? b.less(lane, emitClusterSize(b)) : b.equal(lane, 0);
    b.when(b.bitAnd(arrives, isDue), [&] {
      Mbarrier released{empty, b.toIndex(slot)};
      isMulticast ? released.arriveAt(b, lane) : released.arrive(b);
    });
    oldestHeld.set(b, b.select(isDue, emitNextSlot(b, op, slot), slot));
    heldCount.set(b, b.select(isDue, b.sub(held, 1), held));
  }

  /// With multicast, a block's mbarriers must outlive the other blocks' last
  /// arrivals. So the producer ends by waiting until every slot is free.
  void drain(Block &role) {
    tile::Builder b(op.getLoc(), &role, role.end());
    if (role.mightHaveTerminator())
      b.setInsertionPoint(role.getTerminator());
    b.repeat(b.i32(slots), [&](Value) {
      Position next = advance(b, producer);
      Mbarrier{empty, next.slot}.wait(b, next.parity);
    });
  }

private:
  struct Cursor {
    Variable slot;
    Variable parity;
  };
  struct Position {
    Value slot;
    Value parity;
  };

  /// Advances the cursor, and returns its old position.
  Position advance(tile::Builder &b, const Cursor &cursor) const {
    Value slot = cursor.slot.get(b);
    Value parity = cursor.parity.get(b);
    cursor.slot.set(b, emitNextSlot(b, op, slot));
    cursor.parity.set(b, b.bitXor(parity, b.equal(slot, slots - 1)));
    return {b.toIndex(slot), parity};
  }

  Kernel &kernel;
  RingOp op;
  int64_t slots;
  bool isMulticast;
  Value full;
  Value empty;
  Cursor producer;
  Cursor consumer;
  Variable oldestHeld;
  Variable heldCount;
};
} // namespace

static void lowerTmaRing(Kernel &kernel, RingOp op) {
  TmaRing ring(kernel, op);
  if (Operation *produce = findMulticast(op)) {
    while (!isa<RolesOp, gpu::GPUFuncOp>(produce->getParentOp()))
      produce = produce->getParentOp();
    ring.drain(*produce->getBlock());
  }
  for (Operation *user : llvm::make_early_inc_range(op->getUsers()))
    TypeSwitch<Operation *>(user).Case<ProduceOp, ConsumeOp, ReleaseOp>(
        [&](auto step) {
          ring.lower(step);
          step.erase();
        });
  op.erase();
}

static void lowerAsyncCopy(AsyncCopyOp copy) {
  tile::Builder b(copy);
  int64_t length = copy.getLengthAttr().getInt();
  Value present;
  if (!matchPattern(copy.getInRange(), m_One())) {
    present = b.index(length);
    present = b.select(copy.getInRange(), present, b.index(0));
  }
  // Only a 16-byte `cp.async` can bypass the L1 cache.
  bool isWidest = bytesOf(copy.getSource().getType(), length) ==
                  getChip(copy).maxVectorBytes;
  nvgpu::DeviceAsyncCopyOp::create(
      b, nvgpu::DeviceAsyncTokenType::get(b.getContext()), copy.getDest(),
      copy.getDestIndices(), copy.getSource(), copy.getSourceIndices(),
      b.getIndexAttr(length), present, isWidest ? b.getUnitAttr() : UnitAttr());
  copy.erase();
}

void tile::lowerRings(Kernel &kernel) {
  gpu::GPUFuncOp function = kernel.getFunction();
  for (AwaitCopiesOp await : collect<AwaitCopiesOp>(function))
    IRRewriter(await).replaceOpWithNewOp<NVVM::CpAsyncWaitGroupOp>(
        await, await.getPending());
  for (CommitCopiesOp commit : collect<CommitCopiesOp>(function))
    IRRewriter(commit).replaceOpWithNewOp<NVVM::CpAsyncCommitGroupOp>(commit);
  for (RingOp op : collect<RingOp>(function)) {
    if (op.getByThreads())
      lowerCopiedRing(kernel.getPrologue(), op);
    else
      lowerTmaRing(kernel, op);
  }
  for (AsyncCopyOp copy : collect<AsyncCopyOp>(function))
    lowerAsyncCopy(copy);
}
