//===- TileToNVGPU.cpp - Warp specialization and barriers -----------------===//

#include "Kernel.h"
#include "Tile/Conversion/Common/Distributed.h"
#include "Tile/Conversion/Common/Storage.h"
#include "Tile/Conversion/Passes.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILETONVGPUPASS
#include "Tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static void lowerBarrier(Kernel &kernel, BarrierOp barrier) {
  tile::Builder b(barrier);
  if (barrier.getWarp()) {
    NVVM::SyncWarpOp::create(b, b.i32(-1));
  } else {
    // Barrier 0 is the whole block's.
    Team team = kernel.getTeam(barrier);
    NamedBarrierOp::create(b, team.role + 1, team.threads, /*plus=*/Value());
  }
  barrier.erase();
}

/// The threads that pad a role are not counted: they have exited, or soon will.
static void lowerSync(SyncRolesOp sync) {
  tile::Builder b(sync);
  NamedBarrierOp::create(
      b, 0, llvm::sum_of(sync->getParentOfType<RolesOp>().getThreads()),
      /*plus=*/Value());
  sync.erase();
}

static void lowerGroup(SyncGroupOp group) {
  tile::Builder b(group);
  NamedBarrierOp::create(b, 0, group.getThreads(), b.toI32(group.getId()),
                         group.getArrive());
  group.erase();
}

/// Ping-pong: each warpgroup waits at a named barrier of its own, where the
/// warpgroup before it arrives.
static void lowerPingPong(Kernel &kernel, Operation *op, bool isForOne) {
  constexpr unsigned kFirstBarrier = kMaxRoles;
  tile::Builder b(op);
  int64_t threads = getChip(op).registerExchange->groupThreads;
  Value group = b.div(kernel.getWarp(), threads / kernel.getWarpSize());
  bool passes = isa<PassTurnOp>(op);
  if (passes) {
    Value next = b.add(group, 1);
    Value wraps = b.equal(next, kernel.getTeam(op).threads / threads);
    group = b.select(wraps, b.i32(0), next);
  }
  b.when(isForOne ? b.equal(group, 0) : b.boolean(true), [&] {
    NamedBarrierOp::create(b, kFirstBarrier, 2 * threads, group, passes);
  });
  op->erase();
}

void tile::emitSharedProxyFence(Builder &b) {
  NVVM::FenceProxyOp::create(
      b, NVVM::ProxyKind::async_shared,
      NVVM::SharedSpaceAttr::get(b.getContext(),
                                 NVVM::SharedSpace::shared_cta));
}

static void lowerFence(ProxyFenceOp fence) {
  tile::Builder b(fence);
  if (fence.getGlobal())
    NVVM::FenceProxyOp::create(b, NVVM::ProxyKind::async, nullptr);
  else
    emitSharedProxyFence(b);
  fence.erase();
}

static void lowerAwait(AwaitLaunchOp await) {
  tile::Builder b(await);
  NVVM::GriddepcontrolOp::create(b, NVVM::GridDepActionKind::wait);
  NVVM::GriddepcontrolOp::create(b, NVVM::GridDepActionKind::launch_dependents);
  await.erase();
}

/// Whether a kernel's arrays take a quarter of a thread's registers or more.
static bool hasLargeArrays(gpu::GPUFuncOp function) {
  int64_t bytes = 0;
  for (auto array : function.getOps<memref::AllocaOp>())
    bytes += bytesOf(array.getType(), array.getType().getNumElements());
  int64_t registers = bytes / int64_t{sizeof(int32_t)};
  return registers >= getChip(function).maxRegistersPerThread / 4;
}

/// The register plan protects neither a role whose budget the author has set,
/// nor a kernel with large arrays and no gemm.
static bool isShortOfRegisters(scf::ForOp loop, bool hasOwnArrays) {
  auto roles = loop->getParentOfType<RolesOp>();
  return roles ? roles.getKinds().empty() && roles.getRegisters()
               : hasOwnArrays;
}

/// Whether the loop's addresses in shared memory would take many registers.
static bool hasManyAddresses(scf::ForOp loop) {
  constexpr int64_t kMany = 32;
  if (loop->getParentOfType<scf::ForOp>())
    return false;
  auto isShared = [](Type type) {
    auto memory = dyn_cast<MemRefType>(type);
    return memory && memory.getMemorySpace();
  };
  return llvm::count_if(collect<Operation *>(loop), [&](Operation *op) {
           return isa<memref::LoadOp, memref::StoreOp, vector::LoadOp,
                      vector::StoreOp>(op) &&
                  llvm::any_of(op->getOperandTypes(), isShared);
         }) >= kMany;
}

/// LLVM would hoist all that depends only on the thread out of the loop, such
/// as a persistent kernel's, and keep it in registers throughout.
static void renewThreadNumber(Kernel &kernel, scf::ForOp loop) {
  SmallVector<gpu::ThreadIdOp> uses = collect<gpu::ThreadIdOp>(loop);
  tile::Builder b(&loop.getBody()->front());
  Value thread =
      PinOp::create(b, b.toI32(gpu::ThreadIdOp::create(b, gpu::Dimension::x)));
  Value index =
      b.toIndex(b.bitAnd(thread, getChip(loop).maxThreadsPerBlock - 1));
  replaceAllUsesInRegionWith(
      kernel.getLane(), b.rem(thread, kernel.getWarpSize()), loop.getRegion());
  // The builder may stand before one of these, so they go last.
  for (gpu::ThreadIdOp use : uses)
    IRRewriter(use).replaceOp(use, index);
}

static void exchangeRegisters(tile::Builder &b, RolesOp roles, unsigned role) {
  int64_t blocks = roles.getBlocksPerSmAttr().getInt();
  int64_t atStart = getChip(roles).getRegisterBudget(
      roles.getFirstThread(roles.getNumRegions()), blocks);
  int64_t count = roles.getRegistersAttr()[role];
  NVVM::SetMaxRegisterOp::create(b, count,
                                 count > atStart
                                     ? NVVM::SetMaxRegisterAction::increase
                                     : NVVM::SetMaxRegisterAction::decrease);
  // ptxas derives the initial register count from `minnctapersm` and the
  // block's size.
  roles->getParentOp()->setAttr(
      NVVM::NVVMDialect::getMinctasmAttrName(),
      b.getI32IntegerAttr(static_cast<int32_t>(blocks)));
}

/// Emits a chain of branches on the warp, one for each run of roles that starts
/// at one of `firsts`. The last of those ends the last run.
static void emitDispatch(Kernel &kernel, tile::Builder &b, RolesOp roles,
                         ArrayRef<int64_t> firsts,
                         function_ref<void(int64_t, int64_t)> body) {
  OpBuilder::InsertionGuard guard(b);
  for (auto [first, end] : llvm::zip(firsts, firsts.drop_front())) {
    if (end == firsts.back())
      return body(first, end);
    Value isOwn = b.less(kernel.getWarp(),
                         roles.getFirstThread(end) / kernel.getWarpSize());
    auto branch = scf::IfOp::create(b, isOwn, /*withElseRegion=*/true);
    b.setInsertionPoint(branch.thenYield());
    body(first, end);
    b.setInsertionPoint(branch.elseYield());
  }
}

/// Warp specialization. Roles that share a warpgroup run one `setmaxnreg`.
static void lowerRoles(Kernel &kernel, RolesOp roles) {
  tile::Builder b(roles);
  auto emitRole = [&](int64_t role, int64_t next) {
    int64_t end = roles.getFirstThread(role) + roles.getThreads()[role];
    Value isReal = end == roles.getFirstThread(next)
                       ? b.boolean(true)
                       : b.less(kernel.getWarp(), end / kernel.getWarpSize());
    b.when(isReal, [&] {
      for (Block &block : roles.getRegion(role))
        b.getBlock()->getOperations().splice(b.getInsertionPoint(),
                                             block.getOperations());
    });
  };
  int64_t group = getChip(roles).registerExchange->groupThreads;
  SmallVector<int64_t> firsts;
  for (int64_t role = 0; role <= roles.getNumRegions(); ++role)
    if (!roles.getRegisters() || roles.getFirstThread(role) % group == 0)
      firsts.push_back(role);
  emitDispatch(kernel, b, roles, firsts, [&](int64_t first, int64_t end) {
    if (roles.getRegistersAttr())
      exchangeRegisters(b, roles, first);
    emitDispatch(kernel, b, roles,
                 llvm::to_vector(llvm::seq_inclusive(first, end)), emitRole);
  });
  roles.erase();
}

static LogicalResult convert(gpu::GPUFuncOp function) {
  lowerBitFields(function);
  lowerFloat8Pairs(function);
  lowerSmallIntegers(function);
  lowerVotes(function);
  if (llvm::none_of(collect<Operation *>(function),
                    [](Operation *op) { return op->hasTrait<InKernel>(); }))
    return success();
  Kernel kernel(function);
  bool hasOwnArrays =
      collect<GemmOp>(function).empty() && hasLargeArrays(function);
  keepClusterTogether(kernel);
  lowerTensorMaps(kernel);
  // Waits for gemms name the rings that they retire, so gemms are lowered
  // first.
  lowerGemms(kernel);
  lowerMatrixStores(kernel);
  lowerClusterSums(kernel);
  lowerRemoteCopies(kernel);
  lowerRings(kernel);
  if (failed(lowerSlices(function)) || failed(lowerPieces(kernel)) ||
      failed(lowerTransfers(kernel)))
    return failure();
  lowerMbarriers(kernel);
  lowerClusterBarriers(kernel);
  llvm::for_each(collect<SyncRolesOp>(function), lowerSync);
  llvm::for_each(collect<SyncGroupOp>(function), lowerGroup);
  for (TakeTurnOp take : collect<TakeTurnOp>(function))
    lowerPingPong(kernel, take, take.getClosing());
  for (PassTurnOp pass : collect<PassTurnOp>(function))
    lowerPingPong(kernel, pass, pass.getOpening());
  llvm::for_each(collect<AwaitLaunchOp>(function), lowerAwait);
  for (BarrierOp barrier : collect<BarrierOp>(function))
    lowerBarrier(kernel, barrier);
  for (ProxyFenceOp fence : collect<ProxyFenceOp>(function))
    lowerFence(fence);
  for (scf::ForOp loop : collect<scf::ForOp>(function))
    if (loop->removeAttr(kPersistentAttr) ||
        (isShortOfRegisters(loop, hasOwnArrays) && hasManyAddresses(loop)))
      renewThreadNumber(kernel, loop);
  for (RolesOp roles : collect<RolesOp>(function))
    lowerRoles(kernel, roles);
  return success();
}

namespace {
struct TileToNVGPUPass : tile::impl::TileToNVGPUPassBase<TileToNVGPUPass> {
  void runOnOperation() override {
    if (failed(forEachKernel(getOperation(), Vendor::Nvidia, convert)))
      signalPassFailure();
  }
};
} // namespace
