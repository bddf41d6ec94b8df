//===- TileToRuntime.cpp - The host's tile ops as calls -------------------===//

#include "Tile/Conversion/Common/Debugging.h"
#include "Tile/Conversion/Host/RuntimeCalls.h"
#include "Tile/Conversion/Passes.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILETORUNTIMEPASS
#include "Tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// The address of each binary's cache of loaded modules.
using Caches = llvm::MapVector<gpu::BinaryOp, Operation *>;

static Value getCache(HostBuilder &b, gpu::BinaryOp binary, Caches &caches) {
  if (Operation *known = caches.lookup(binary))
    return b.clone(*known)->getResult(0);
  Value cache = b.global("tile_modules", b.getI64Type(), b.getI64IntegerAttr(0),
                         /*isConstant=*/false);
  caches[binary] = cache.getDefiningOp();
  return cache;
}

/// Builds the runtime's LaunchShape.
static Value describeShape(HostBuilder &b, LaunchKernelOp launch) {
  SmallVector<Value> words(3, b.i64(1));
  for (auto [dim, count] : llvm::enumerate(launch.getGrid()))
    words[dim] = b.toLLVM(count);
  SmallVector<int64_t> numbers = launch.getClusterShape();
  numbers.append({launch.getThreadsAttr().getInt(),
                  launch.getSharedBytesAttr().getInt(),
                  launch.getMinRegistersAttr().getInt(),
                  launch.getPersistent().has_value(), launch.getEarly()});
  for (int64_t number : numbers)
    words.push_back(b.i64(number));
  return b.array(words);
}

static LogicalResult lowerLaunch(LaunchKernelOp launch, Caches &caches) {
  auto binary = SymbolTable::lookupNearestSymbolFrom<gpu::BinaryOp>(
      launch, launch.getKernel().getRootReference());
  if (!binary)
    return launch.emitOpError("needs its kernel in a 'gpu.binary'");
  HostBuilder b(launch);
  auto parameters = llvm::map_to_vector(launch.getArguments(), [&](Value each) {
    auto map = each.getDefiningOp<TensorMapOp>();
    return map ? b.encode(map) : b.array(b.toLLVM(each));
  });

  StringAttr image = cast<gpu::ObjectAttr>(binary.getObjects()[0]).getObject();
  b.call("tileLaunchKernel", {getCache(b, binary, caches), b.text(image),
                              b.text(launch.getKernel().getLeafReference()),
                              describeShape(b, launch), b.array(parameters)});
  launch.erase();
  return success();
}

static void lowerWorkspace(WorkspaceOp workspace) {
  Operation *end = workspace->getBlock()->getTerminator();
  HostBuilder b(workspace);
  MemRefType type = workspace.getType();
  SmallVector<OpFoldResult> sizes =
      getMixedValues(type.getShape(), workspace.getDynamicSizes(), b);
  auto counts = llvm::map_to_vector(sizes, [&](OpFoldResult size) {
    return b.toLLVM(getValueOrCreateConstantIndexOp(b, b.getLoc(), size));
  });
  Value data = b.call("tileAllocate",
                      {b.i64(getAddressUnit(type)), b.i64(type.getRank()),
                       b.array(counts)},
                      b.getPointerType())
                   .getResult();
  workspace.replaceAllUsesWith(b.describeTensor(type, data, counts, {}));
  workspace.erase();
  b.setInsertionPoint(end);
  b.call("tileFree", data);
}

static void lowerLog(LogOp log) {
  HostBuilder b(log);
  Value data = b.call("tileOpenLog", {}, b.getPointerType()).getResult();
  log.replaceAllUsesWith(b.describeTensor(
      log.getType(), data, b.i64(log.getType().getNumElements()), {}));
  b.setInsertionPointAfter(log->getNextNode());
  b.call("tileCloseLog", data);
  log.erase();
}

static void lowerAssertion(AssertOp assertion) {
  HostBuilder(assertion).require(assertion.getCondition(), assertion.getText());
  assertion.erase();
}

static void selectVendor(FunctionOpInterface function) {
  HostBuilder b(&function.front().front());
  b.call("tileSelectVendor",
         b.i64(llvm::to_underlying(getChip(function).vendor)));
}

namespace {
struct TileToRuntimePass
    : tile::impl::TileToRuntimePassBase<TileToRuntimePass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(checkHostOps(module)))
      return signalPassFailure();
    for (auto function : collect<FunctionOpInterface>(module))
      if (holdsLaunch(function) || !collect<WorkspaceOp>(function).empty())
        selectVendor(function);
    llvm::for_each(collect<LogOp>(module), lowerLog);
    Caches caches;
    for (LaunchKernelOp launch : collect<LaunchKernelOp>(module))
      if (failed(lowerLaunch(launch, caches)))
        return signalPassFailure();
    for (gpu::BinaryOp binary : caches.keys())
      binary.erase();
    llvm::for_each(collect<WorkspaceOp>(module), lowerWorkspace);
    llvm::for_each(collect<AssertOp>(module), lowerAssertion);
    dropLeftovers(module);
  }
};
} // namespace
