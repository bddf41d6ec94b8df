//===- TileToAMDGPU.cpp - Lower what is left of the tiles for AMD ---------===//

#include "Lowerings.h"
#include "Tile/Analysis/Resources.h"
#include "Tile/Conversion/Common/Distributed.h"
#include "Tile/Conversion/Common/Slots.h"
#include "Tile/Conversion/Common/Storage.h"
#include "Tile/Conversion/Passes.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILETOAMDGPUPASS
#include "Tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static bool isSupported(Operation *op) {
  if (auto barrier = dyn_cast<BarrierOp>(op))
    return !barrier.getWarp();
  if (auto ring = dyn_cast<RingOp>(op))
    return ring.getByThreads();
  if (getCompletion(op) == Completion::CopyGroup || isa<CommitCopiesOp>(op))
    return getChip(op).asyncCopy.has_value();
  return !op->hasTrait<Unstable>() ||
         isa<ProduceOp, ConsumeOp, ReleaseOp, ApproximateOp>(op);
}

static void lowerSynchronization(Operation *op) {
  tile::Builder b(op);
  if (isa<BarrierOp>(op)) {
    amdgpu::LDSBarrierOp::create(b);
  } else if (isa<AwaitCopiesOp>(op)) {
    // `vmcnt` has no groups, so this waits for every load in flight.
    IntegerAttr none = b.getI32IntegerAttr(0);
    amdgpu::MemoryCounterWaitOp::create(b, /*load=*/none, /*store=*/nullptr,
                                        /*ds=*/nullptr, /*exp=*/nullptr,
                                        /*tensor=*/nullptr);
  } else if (!isa<CommitCopiesOp>(op)) {
    return;
  }
  op->erase();
}

/// With static LDS, LLVM knows the arena's address, which then folds into each
/// access, and how many waves share a compute unit's registers.
static void fixArena(gpu::GPUFuncOp kernel) {
  auto bytes =
      dyn_cast_if_present<IntegerAttr>(kernel->removeAttr(kSharedBytesAttr));
  if (!bytes || bytes.getInt() == 0)
    return;
  OpBuilder b(kernel);
  std::string name = (kernel.getName() + ".arena").str();
  MemRefType type = getSharedMemRefType(bytes.getInt(), b.getI8Type());
  memref::GlobalOp::create(b, kernel.getLoc(), name, b.getStringAttr("private"),
                           type, /*initial_value=*/b.getUnitAttr(),
                           /*constant=*/false,
                           b.getI64IntegerAttr(kArenaAlignment));
  kernel.walk([&](memref::GetGlobalOp arena) {
    if (arena.getName() == kArenaName)
      IRRewriter(arena).replaceOpWithNewOp<memref::GetGlobalOp>(arena, type,
                                                                name);
  });
}

static LogicalResult convert(gpu::GPUFuncOp kernel) {
  for (Operation *op : collect<Operation *>(kernel))
    if (!isSupported(op))
      return op->emitOpError("has no instruction on ") << getChip(op).name;
  for (GemmOp gemm : collect<GemmOp>(kernel)) {
    emitMatrixInstructions(gemm);
    gemm.erase();
  }
  llvm::for_each(collect<Operation *>(kernel), lowerSynchronization);
  for (RingOp ring : collect<RingOp>(kernel)) {
    tile::Builder prologue(ring.getLoc(), kernel.getContext());
    prologue.setInsertionPointToStart(&kernel.front());
    lowerCopiedRing(prologue, ring);
  }
  if (failed(lowerSlices(kernel)))
    return failure();
  lowerLoads(kernel);
  fixArena(kernel);
  return success(succeeded(lowerWarpOps(kernel)) &&
                 succeeded(lowerReports(kernel)));
}

namespace {
struct TileToAMDGPUPass : tile::impl::TileToAMDGPUPassBase<TileToAMDGPUPass> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), Vendor::Amd, convert)))
      signalPassFailure();
  }
};
} // namespace
