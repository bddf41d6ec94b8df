//===- Kernel.cpp - What the NVIDIA lowerings of one kernel share ---------===//

#include "Kernel.h"

#include "Tile/Conversion/Common/Storage.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"

using namespace mlir;
using namespace mlir::tile;

/// How long a waiting thread may sleep before it tries again.
static constexpr int64_t kWaitNanoseconds = 10'000'000;

/// A pointer to the mbarrier, or to the same one in the cluster's block `rank`.
static Value locate(tile::Builder &b, Mbarrier barrier, Value rank = {}) {
  Value address = nvgpu::MBarrierGetOp::create(b, b.getI32Type(), barrier.group,
                                               barrier.index);
  return emitSharedPointer(b, address, rank);
}

void Mbarrier::wait(Builder &b, Value parity) const {
  nvgpu::MBarrierTryWaitParityOp::create(b, group, parity,
                                         b.index(kWaitNanoseconds), index);
}

void Mbarrier::arrive(Builder &b) const {
  nvgpu::MBarrierArriveOp::create(b, group, index);
}

/// The arrival keeps block scope. Cluster scope would fence all memory before
/// each arrival, and these arrivals only say that reads are over.
void Mbarrier::arriveAt(Builder &b, Value rank) const {
  NVVM::MBarrierArriveOp::create(b, Type(), locate(b, *this, rank),
                                 /*count=*/Value());
}

void Mbarrier::arriveExpecting(Builder &b, int64_t bytes) const {
  nvgpu::MBarrierArriveExpectTxOp::create(b, group, b.index(bytes), index,
                                          /*predicate=*/Value());
}

void Mbarrier::expect(Builder &b, int64_t bytes) const {
  Value pointer = locate(b, *this);
  NVVM::MBarrierExpectTxOp::create(b, pointer, b.i32(bytes));
}

Kernel::Kernel(gpu::GPUFuncOp function)
    : function(function), prologue(function),
      sharesMemory(
          llvm::any_of(collect<Operation *>(function), [](Operation *op) {
            auto load = dyn_cast<TmaLoadOp>(op);
            return reachesOtherBlocks(op) || (load && load.getMulticast());
          })) {
  Builder &b = prologue;
  // The setup code has branches, and an alloca after a branch stays in memory.
  b.setInsertionPoint(
      &*llvm::find_if_not(function.front(), llvm::IsaPred<memref::AllocaOp>));
  Value thread = emitThreadId(b);
  lane = b.rem(thread, getWarpSize());
  // The warp index goes through a shuffle, so that ptxas keeps values derived
  // from it in uniform registers.
  Value own = b.div(thread, getWarpSize());
  Value allLanes = b.i32(-1);
  Value firstLane = b.i32(0);
  Value lastLane = b.i32(getWarpSize() - 1);
  warp = NVVM::ShflOp::create(b, b.getI32Type(), allLanes, own, firstLane,
                              lastLane, NVVM::ShflKind::idx, UnitAttr());
  b.setInsertionPoint(warp.getDefiningOp());
}

Team Kernel::getTeam(Operation *op) const {
  Region *role = findRole(op->getParentRegion());
  if (!role)
    return {0, 0, gpu::GPUFuncOp(function).getKnownBlockSizeAttr()[0]};
  return {role->getRegionNumber(), getFirstThread(role), countThreads(op)};
}

Value Kernel::emitWarpInTeam(Builder &b) const {
  return b.sub(warp, getFirstThread(b.getBlock()->getParent()) / getWarpSize());
}

Value Kernel::addMbarriers(ArrayRef<int64_t> arrivals, bool isShared) {
  MLIRContext *context = prologue.getContext();
  auto space =
      gpu::AddressSpaceAttr::get(context, gpu::AddressSpace::Workgroup);
  Value group = nvgpu::MBarrierCreateOp::create(
      prologue, nvgpu::MBarrierGroupType::get(context, space, arrivals.size()));
  addToSetup([&](Builder &b) {
    Value blocks = isShared ? b.toIndex(emitClusterSize(b)) : b.index(1);
    for (int64_t index : llvm::seq(std::ssize(arrivals))) {
      Value expected = b.mul(blocks, arrivals[index]);
      nvgpu::MBarrierInitOp::create(b, group, expected, b.index(index),
                                    /*predicate=*/Value());
    }
  });
  return group;
}

void Kernel::addToSetup(function_ref<void(Builder &)> body) {
  Builder b(function);
  if (!endOfSetup) {
    b.setInsertionPointAfterValue(warp);
    inFirstWarp(b, function, [&] {
      inOneLane(b, [&] { endOfSetup = NVVM::FenceMbarrierInitOp::create(b); });
    });
    if (sharesMemory) {
      // `fence.mbarrier_init` has released the mbarriers, so relaxed is enough.
      NVVM::ClusterArriveRelaxedOp::create(b, UnitAttr());
      NVVM::ClusterWaitOp::create(b, UnitAttr());
    } else {
      gpu::BarrierOp::create(b);
    }
  }
  b.setInsertionPoint(endOfSetup);
  body(b);
}

void Kernel::inFirstWarp(Builder &b, Operation *op,
                         function_ref<void()> body) const {
  Team team = getTeam(op);
  if (team.threads == getWarpSize())
    return body();
  b.when(b.equal(warp, team.firstThread / getWarpSize()), body);
}

void Kernel::inOneLane(Builder &b, function_ref<void()> body) {
  b.when(NVVM::ElectSyncOp::create(b, b.getI1Type(), /*membermask=*/Value()),
         body);
}

Value tile::emitSharedAddress(Builder &b, Value tile) {
  return b.toI32(
      memref::ExtractAlignedPointerAsIndexOp::create(b, getStorage(b, tile)));
}

Value tile::emitSharedPointer(Builder &b, Value address, Value rank) {
  auto typeOf = [&](NVVM::NVVMMemorySpace space) {
    return LLVM::LLVMPointerType::get(b.getContext(),
                                      static_cast<unsigned>(space));
  };
  Value own = LLVM::IntToPtrOp::create(b, typeOf(NVVM::NVVMMemorySpace::Shared),
                                       address);
  return rank ? NVVM::MapaOp::create(
                    b, typeOf(NVVM::NVVMMemorySpace::SharedCluster), own, rank)
              : own;
}
