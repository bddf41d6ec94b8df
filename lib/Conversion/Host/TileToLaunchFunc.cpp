//===- TileToLaunchFunc.cpp - The host's tile ops as upstream's -----------===//

#include "Tile/Conversion/Common/Debugging.h"
#include "Tile/Conversion/Host/RuntimeCalls.h"
#include "Tile/Conversion/Passes.h"
#include "Tile/Runtime/Calls.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILETOLAUNCHFUNCPASS
#include "Tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Upstream has only maps in device memory, but kernels take theirs by value.
static Value emitTensorMap(HostBuilder &b, TensorMapOp map) {
  b.call("tileBegin", LLVM::ZeroOp::create(b, b.getPointerType()).getResult());
  Value address = b.encode(map);
  cf::AssertOp::create(b, b.equal(b.getStatus(), 0),
                       "the driver cannot encode a tensor map");
  return LLVM::LoadOp::create(
      b,
      LLVM::LLVMArrayType::get(b.getI64Type(),
                               sizeof(TileTensorMap) / sizeof(int64_t)),
      address);
}

/// The number of blocks in a grid that is not empty. It must fit 32 bits.
static Value countPoints(HostBuilder &b, ArrayRef<Value> grid) {
  Value points = b.index(1);
  for (Value extent : grid)
    points =
        b.min(b.mul(points, b.min(extent, kMaxBlocks + 1)), kMaxBlocks + 1);
  Value fits = b.less(points, kMaxBlocks + 1);
  if (!matchPattern(fits, m_One()))
    cf::AssertOp::create(b, fits, "the grid has too many blocks");
  return points;
}

static LogicalResult lowerLaunch(LaunchKernelOp launch) {
  if (isa_and_present<gpu::GPUFuncOp>(
          SymbolTable::lookupNearestSymbolFrom(launch, launch.getKernel())))
    return launch.emitOpError("needs its kernel in the LLVM dialect; run "
                              "--tile-pipeline at least until nvvm or rocdl");
  HostBuilder b(launch);
  Value one = b.index(1);
  SmallVector<Value> grid(launch.getGrid());
  grid.resize(3, one);
  Value fewest = b.min(b.min(grid[0], grid[1]), grid[2]);
  b.when(b.compare(arith::CmpIPredicate::sgt, fewest, 0), [&] {
    auto operands = llvm::map_to_vector(launch.getArguments(), [&](Value each) {
      auto map = each.getDefiningOp<TensorMapOp>();
      return map ? emitTensorMap(b, map) : b.toLLVM(each);
    });
    Value points = countPoints(b, grid);
    std::optional<gpu::KernelDim3> cluster;
    if (IntegerAttr blocks = launch.getPersistentAttr()) {
      grid = {b.min(points, blocks.getInt()), one, one};
    } else if (launch.getCluster()) {
      SmallVector<int64_t> shape = launch.getClusterShape();
      cluster = {b.index(shape[0]), b.index(shape[1]), b.index(shape[2])};
    }
    gpu::KernelDim3 block{b.index(launch.getThreadsAttr().getInt()), one, one};
    gpu::LaunchFuncOp::create(
        b, launch.getKernel(), {grid[0], grid[1], grid[2]}, block,
        b.i32(launch.getSharedBytesAttr().getInt()), operands,
        /*asyncObject=*/Value(), cluster);
  });
  launch->getParentOfType<ModuleOp>()->setAttr(
      gpu::GPUDialect::getContainerModuleAttrName(), b.getUnitAttr());
  launch.erase();
  return success();
}

/// Upstream lowers only the asynchronous forms of these ops.
static void lowerWorkspace(WorkspaceOp workspace) {
  Operation *end = workspace->getBlock()->getTerminator();
  HostBuilder b(workspace);
  Type token = b.getType<gpu::AsyncTokenType>();
  auto begin = [&] {
    return gpu::WaitOp::create(b, token, ValueRange()).getAsyncToken();
  };
  auto memory = gpu::AllocOp::create(b, workspace.getType(), token, begin(),
                                     workspace.getDynamicSizes(), ValueRange());
  gpu::WaitOp::create(b, Type(), memory.getAsyncToken());
  workspace.replaceAllUsesWith(memory.getMemref());
  workspace.erase();
  b.setInsertionPoint(end);
  auto release = gpu::DeallocOp::create(b, token, begin(), memory.getMemref());
  gpu::WaitOp::create(b, Type(), release.getAsyncToken());
}

namespace {
struct TileToLaunchFuncPass
    : tile::impl::TileToLaunchFuncPassBase<TileToLaunchFuncPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(checkHostOps(module)))
      return signalPassFailure();
    if (SmallVector<LogOp> logs = collect<LogOp>(module); !logs.empty()) {
      emitError(logs.front().getLoc(),
                "on AMD, a kernel that prints or asserts needs Tile's runtime; "
                "use launch=runtime");
      return signalPassFailure();
    }
    for (LaunchKernelOp launch : collect<LaunchKernelOp>(module))
      if (failed(lowerLaunch(launch)))
        return signalPassFailure();
    llvm::for_each(collect<WorkspaceOp>(module), lowerWorkspace);
    for (AssertOp assertion : collect<AssertOp>(module)) {
      HostBuilder b(assertion);
      emitDebugOp(b, assertion, assertion.getCondition());
      assertion.erase();
    }
    dropLeftovers(module);
  }
};
} // namespace
