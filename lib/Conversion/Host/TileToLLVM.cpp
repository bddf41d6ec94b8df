//===- TileToLLVM.cpp - Host code as calls of the runtime -----------------===//

#include "../Debugging.h"
#include "../ToLLVM.h"
#include "RuntimeCalls.h"
#include "Tile/Conversion/Passes.h"
#include "Tile/Dialect/Tile.h"
#include "Tile/Runtime/Calls.h"
#include "Tile/Transforms/Prerequisites.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILETOLLVMPASS
#include "Tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {
/// Replaces the tile ops. Casts join its LLVM code to the ops around it, which
/// upstream's patterns then lower.
class HostLowering {
public:
  explicit HostLowering(const LLVMTypeConverter &converter)
      : converter(converter) {}

  LogicalResult lower(LaunchKernelOp launch) {
    HostBuilder b(launch);
    auto binary = SymbolTable::lookupNearestSymbolFrom<gpu::BinaryOp>(
        launch, launch.getKernel().getRootReference());
    if (!binary)
      return launch.emitOpError("needs its kernel in a 'gpu.binary'");
    for (Value argument : launch.getArguments())
      if (!argument.getDefiningOp<TensorMapOp>() &&
          !converter.convertType(argument.getType()))
        return launch.emitOpError("cannot pass ")
               << argument.getType() << " unless 'tile.tensor_map' makes it";
    SmallVector<Value> grid(3, b.i64(1));
    for (auto [dim, count] : llvm::enumerate(launch.getGrid()))
      grid[dim] = convert(b, count);
    auto parameters =
        llvm::map_to_vector(launch.getArguments(),
                            [&](Value each) { return emitParameter(b, each); });

    StringAttr image =
        cast<gpu::ObjectAttr>(binary.getObjects()[0]).getObject();
    b.call("tileLaunchKernel",
           {getCache(b, binary), b.text(image),
            b.text(launch.getKernel().getLeafReference()), b.array(grid),
            b.constant(launch.getThreadsAttr()),
            b.constant(launch.getSharedBytesAttr()),
            b.constant(launch.getMinRegistersAttr()), b.array(parameters)});
    launch.erase();
    return success();
  }

  LogicalResult lower(WorkspaceOp workspace) {
    Block *block = workspace->getBlock();
    if (!block->getParent()->hasOneBlock() || !block->mightHaveTerminator())
      return workspace.emitOpError("must stand in a region of one block");
    HostBuilder b(workspace);
    MemRefType type = workspace.getType();
    SmallVector<OpFoldResult> sizes =
        getMixedValues(type.getShape(), workspace.getDynamicSizes(), b);
    auto counts = llvm::map_to_vector(sizes, [&](OpFoldResult size) {
      return convert(b, getValueOrCreateConstantIndexOp(b, b.getLoc(), size));
    });
    Value data = b.call("tileAllocate",
                        {b.i64(getElementBytes(type)), b.i64(type.getRank()),
                         b.array(counts)},
                        b.getPointerType())
                     .getResult();
    workspace.replaceAllUsesWith(b.describeTensor(type, data, counts, {}));
    workspace.erase();
    b.setInsertionPoint(block->getTerminator());
    b.call("tileFree", data);
    return success();
  }

private:
  Value convert(HostBuilder &b, Value value) const {
    Type type = converter.convertType(value.getType());
    if (type == value.getType())
      return value;
    return UnrealizedConversionCastOp::create(b, type, value).getResult(0);
  }

  Value emitAddress(HostBuilder &b, Value tensor) const {
    return MemRefDescriptor(convert(b, tensor))
        .bufferPtr(b, b.getLoc(), converter,
                   cast<MemRefType>(tensor.getType()));
  }

  /// The address of the parameter's bytes.
  Value emitParameter(HostBuilder &b, Value argument) const {
    if (auto map = argument.getDefiningOp<TensorMapOp>())
      return emitTensorMap(b, map);
    return b.array(isa<MemRefType>(argument.getType())
                       ? emitAddress(b, argument)
                       : convert(b, argument));
  }

  Value emitTensorMap(HostBuilder &b, TensorMapOp op) const {
    MemRefType type = op.getTensor().getType();
    MemRefDescriptor tensor(convert(b, op.getTensor()));
    SmallVector<Value> sizes;
    SmallVector<Value> strides;
    for (int64_t dim = 0; dim < type.getRank(); ++dim) {
      sizes.push_back(tensor.size(b, b.getLoc(), dim));
      strides.push_back(tensor.stride(b, b.getLoc(), dim));
    }
    Value map = b.allocate(
        LLVM::LLVMArrayType::get(b.getI8Type(), sizeof(TileTensorMap)),
        alignof(TileTensorMap));
    b.call("tileEncodeTensorMap",
           {map, emitAddress(b, op.getTensor()), b.i64(getElementBytes(type)),
            b.i64(type.getRank()), b.array(sizes), b.array(strides),
            b.array(op.getType().getBox()), b.i64(op.getType().getSwizzle())});
    return map;
  }

  Value getCache(HostBuilder &b, gpu::BinaryOp binary) {
    if (Operation *known = caches.lookup(binary))
      return b.clone(*known)->getResult(0);
    Value cache = b.global("tile_modules", b.getI64Type(),
                           b.getI64IntegerAttr(0), /*isConstant=*/false);
    caches[binary] = cache.getDefiningOp();
    return cache;
  }

  const LLVMTypeConverter &converter;
  DenseMap<Operation *, Operation *> caches;
};
} // namespace

static void lowerLog(LogOp log) {
  HostBuilder b(log);
  Value data = b.call("tileOpenLog", {}, b.getPointerType()).getResult();
  log.replaceAllUsesWith(b.describeTensor(
      log.getType(), data, b.i64(log.getType().getNumElements()), {}));
  b.setInsertionPointAfter(log->getNextNode());
  b.call("tileCloseLog", data);
  log.erase();
}

/// All but the host's own assertions come from the reference's kernels.
static void lowerDebugOps(ModuleOp module) {
  for (AssertOp assertion : collect<AssertOp>(module)) {
    HostBuilder b(assertion);
    emitDebugOp(b, assertion, assertion.getCondition());
    assertion.erase();
  }
  for (gpu::PrintfOp print : collect<gpu::PrintfOp>(module)) {
    HostBuilder b(print);
    auto words = llvm::map_to_vector(print.getArgs(), [&](Value each) {
      return b.bitcast(each, b.getI64Type());
    });
    b.call("tilePrint", {b.text(print.getFormat()), b.array(words)});
    print.erase();
  }
  for (cf::AssertOp assertion : collect<cf::AssertOp>(module)) {
    HostBuilder b(assertion);
    b.call("tileCheckAssertion",
           {b.text(describePlace(assertion)), b.text(assertion.getMsg()),
            b.convertElements(assertion.getArg(), b.getI64Type())});
    assertion.erase();
  }
}

namespace {
struct TileToLLVMPass : tile::impl::TileToLLVMPassBase<TileToLLVMPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    LLVMTypeConverter converter(&getContext());
    HostLowering lowering(converter);
    llvm::for_each(collect<LogOp>(module), lowerLog);
    for (LaunchKernelOp launch : collect<LaunchKernelOp>(module))
      if (failed(lowering.lower(launch)))
        return signalPassFailure();
    for (Operation *op : collect<Operation *>(module))
      if (isa<TensorMapOp, gpu::BinaryOp>(op) && op->use_empty())
        op->erase();
    for (WorkspaceOp workspace : collect<WorkspaceOp>(module))
      if (failed(lowering.lower(workspace)))
        return signalPassFailure();
    lowerDebugOps(module);

    // LLVM has no use for the annotations, and would warn of them.
    for (auto function : module.getOps<FunctionOpInterface>())
      for (unsigned index = 0; index < function.getNumArguments(); ++index)
        function.removeArgAttr(index, kNameAttr);

    ConversionTarget target(getContext());
    RewritePatternSet patterns(&getContext());
    populateSCFToControlFlowConversionPatterns(patterns);
    if (failed(lowerToLLVM(module, converter, std::move(patterns), target)))
      return signalPassFailure();
    for (Operation *op : collect<Operation *>(module))
      guardDivision(op, [&](Value isUndefined) {
        HostBuilder b(op);
        b.call("tileCheckDivision",
               {b.text(describePlace(op)),
                LLVM::ZExtOp::create(b, b.getI64Type(), isUndefined)});
      });
  }
};
} // namespace
