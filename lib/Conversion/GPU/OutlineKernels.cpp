//===- OutlineKernels.cpp - Move launches to kernel functions -------------===//

#include "BoundsTests.h"
#include "Tile/Analysis/Alignment.h"
#include "Tile/Analysis/ConstantTensors.h"
#include "Tile/Analysis/Integers.h"
#include "Tile/Analysis/Resources.h"
#include "Tile/Conversion/Common/Debugging.h"
#include "Tile/Conversion/Passes.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Runtime/Calls.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::tile {
#define GEN_PASS_DEF_OUTLINEKERNELSPASS
#include "Tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Copies into the launch the host's arithmetic that proves indices aligned.
static void sinkArithmetic(LaunchOp launch) {
  auto b = OpBuilder::atBlockBegin(launch.getBody());
  for (bool changed = true; changed;) {
    changed = false;
    SetVector<Value> captured;
    getUsedValuesDefinedAbove(launch.getRegion(), captured);
    for (Value value : captured) {
      Operation *op = value.getDefiningOp();
      if (!isa_and_present<arith::ConstantOp, arith::AddIOp, arith::SubIOp,
                           arith::MulIOp>(op))
        continue;
      b.setInsertionPointToStart(launch.getBody());
      replaceAllUsesInRegionWith(value, b.clone(*op)->getResult(0),
                                 launch.getRegion());
      changed = true;
    }
  }
}

/// The type that a kernel gives a tensor. It gets the address of the first
/// element, and an aligned tensor has dense rows.
static MemRefType getTypeInKernel(Value tensor) {
  auto type = cast<MemRefType>(tensor.getType());
  SmallVector<int64_t> strides = type.getStridesAndOffset().first;
  if (getAlignment(tensor) > getAddressUnit(type))
    strides.back() = 1;
  return MemRefType::get(type.getShape(), type.getElementType(),
                         StridedLayoutAttr::get(type.getContext(), 0, strides));
}

/// The blocks that an SM must have room for, if the grid's size or its shared
/// memory leaves the SM half empty. Unless it is told, ptxas saves registers
/// for blocks that never come, and each load then waits for the one before it.
static std::optional<int64_t> countBlocksToFit(LaunchOp launch) {
  const Chip &chip = getChip(launch);
  if (chip.vendor != Vendor::Nvidia || !collect<GemmOp>(launch).empty())
    return std::nullopt;
  int64_t threads = countBlockThreads(launch);
  auto bytes = launch->getAttrOfType<IntegerAttr>(kSharedBytesAttr);
  int64_t blocks = chip.countResidentBlocks(threads, bytes ? bytes.getInt() : 0,
                                            /*registers=*/0);
  if (std::optional<double> all = countKnownBlocks(launch))
    blocks = static_cast<int64_t>(std::min<double>(
        blocks,
        std::ceil(*all / static_cast<double>(chip.card.multiprocessors))));
  if (blocks < 1 || 2 * blocks * threads > chip.maxThreadsPerSM)
    return std::nullopt;
  // A second wave of blocks costs less than many spills. The estimate counts
  // whole fragments where a few of their elements are live.
  return estimateRegisters(launch) <=
                 chip.getRegisterBudget(threads, blocks) + kScratchRegisters
             ? blocks
             : 1;
}

namespace {
class Outliner {
public:
  explicit Outliner(LaunchOp launch) : launch(launch), host(launch), b(launch) {
    getUsedValuesDefinedAbove(launch.getRegion(), captured);
  }

  LogicalResult outline(SymbolTable &kernels, StringRef name) {
    b.clearInsertionPoint();
    kernel = gpu::GPUFuncOp::create(b, name, b.getFunctionType({}, {}));
    kernel->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), b.getUnitAttr());
    kernel.setKnownBlockSize(
        ArrayRef<int32_t>{static_cast<int32_t>(threads), 1, 1});
    kernels.insert(kernel);
    b.setInsertionPointToStart(&kernel.front());
    bool isEarly = !launch.getOps<AwaitLaunchOp>().empty();
    if (std::optional<int64_t> blocks = countBlocksToFit(launch))
      kernel->setAttr(NVVM::NVVMDialect::getMinctasmAttrName(),
                      b.getI32IntegerAttr(static_cast<int32_t>(*blocks)));
    addParameters();
    moveBody();

    auto symbol =
        SymbolRefAttr::get(SymbolTable::getSymbolName(kernels.getOp()),
                           {FlatSymbolRefAttr::get(kernel)});
    auto bytes = launch->getAttrOfType<IntegerAttr>(kSharedBytesAttr);
    if (bytes && getChip(launch).declaresShared)
      kernel->setAttr(kSharedBytesAttr, std::exchange(bytes, nullptr));
    LaunchKernelOp::create(host, symbol, launch.getGrid(), arguments, threads,
                           bytes ? bytes.getInt() : 0, countRegistersAtStart(),
                           launch.getClusterAttr(),
                           launch->getAttrOfType<IntegerAttr>(kPersistentAttr),
                           isEarly);
    launch.erase();
    return checkParameterBytes();
  }

private:
  Value addParameter(Value argument, Type type) {
    arguments.push_back(argument);
    (void)kernel.insertArgument(kernel.getNumArguments(), type, {},
                                argument.getLoc());
    return kernel.getArguments().back();
  }

  /// Passes a scalar, with the range and divisor that the host code proves.
  Value addScalar(Value argument) {
    Value parameter = addParameter(argument, argument.getType());
    if (!argument.getType().isIntOrIndex())
      return parameter;
    unsigned number = kernel.getNumArguments() - 1;
    IntegerAnalysis integers(launch, Trust::Checked);
    if (llvm::ConstantRange range = integers.getRange(argument);
        !range.isFullSet())
      kernel.setArgAttr(
          number, kRangeAttr,
          b.getDenseI64ArrayAttr({range.getSignedMin().getSExtValue(),
                                  range.getSignedMax().getSExtValue()}));
    if (int64_t divisor =
            integers.getDivisor(argument, SharedLayout::kLineBytes);
        divisor > 1)
      kernel.setArgAttr(number, kDivisorAttr, b.getI64IntegerAttr(divisor));
    return parameter;
  }

  void addParameters() {
    auto isTensor = [](Value value) {
      return isa<MemRefType>(value.getType());
    };
    auto isMap = [](Value value) {
      return isa<TensorMapType>(value.getType());
    };
    for (Value tensor : llvm::make_filter_range(captured, isTensor)) {
      Type element = cast<MemRefType>(tensor.getType()).getElementType();
      inKernel.map(tensor, addParameter(tensor, MemRefType::get({0}, element)));
      if (isTensorType(tensor.getType()))
        kernel.setArgAttr(kernel.getNumArguments() - 1, kAlignmentAttr,
                          b.getI64IntegerAttr(getAlignment(tensor)));
      if (declaresConstant(launch, tensor))
        for (StringRef fact : {LLVM::LLVMDialect::getNoAliasAttrName(),
                               LLVM::LLVMDialect::getReadonlyAttrName()})
          kernel.setArgAttr(kernel.getNumArguments() - 1, fact,
                            b.getUnitAttr());
    }
    for (Value tensor : llvm::make_filter_range(captured, isTensor))
      inKernel.map(tensor, rebuild(tensor, inKernel.lookup(tensor)));
    for (Value value : captured)
      if (!isTensor(value) && !isMap(value))
        inKernel.map(value, addScalar(value));
    for (Value map : llvm::make_filter_range(captured, isMap))
      inKernel.map(map, addParameter(map, map.getType()));
    if (!getChip(launch).hasSystemCalls &&
        llvm::any_of(collect<Operation *>(launch), isDebugOp)) {
      MemRefType type = LogOp::getLogType(b.getContext());
      addParameter(LogOp::create(host, type), type);
    }
  }

  /// Puts a tensor together from its address and further parameters.
  Value rebuild(Value tensor, Value address) {
    MemRefType type = getTypeInKernel(tensor);
    auto metadata = memref::ExtractStridedMetadataOp::create(host, tensor);
    auto pass = [&](ArrayRef<int64_t> known, ValueRange values) {
      SmallVector<OpFoldResult> result;
      for (auto [number, value] : llvm::zip_equal(known, values))
        result.push_back(ShapedType::isStatic(number)
                             ? OpFoldResult(b.getIndexAttr(number))
                             : addParameter(value, value.getType()));
      return result;
    };
    SmallVector<OpFoldResult> sizes =
        pass(type.getShape(), metadata.getSizes());
    SmallVector<OpFoldResult> strides =
        pass(type.getStridesAndOffset().first, metadata.getStrides());
    return memref::ReinterpretCastOp::create(b, type, address,
                                             b.getIndexAttr(0), sizes, strides);
  }

  void moveBody() {
    for (BlockArgument index : launch.getBody()->getArguments())
      index.replaceAllUsesWith(gpu::BlockIdOp::create(
          b, static_cast<gpu::Dimension>(index.getArgNumber())));
    for (BlockCountOp count : collect<BlockCountOp>(launch))
      IRRewriter(count).replaceOpWithNewOp<gpu::GridDimOp>(count,
                                                           gpu::Dimension::x);
    for (Value value : captured)
      replaceAllUsesInRegionWith(value, inKernel.lookup(value),
                                 launch.getRegion());
    Block &body = kernel.front();
    body.getOperations().splice(body.end(), launch.getBody()->getOperations());
    b.setInsertionPointToEnd(&body);
    gpu::ReturnOp::create(b);
  }

  int64_t countRegistersAtStart() {
    if (!roles || !roles.getRegistersAttr())
      return 0;
    int64_t total = 0;
    for (auto [role, count] :
         llvm::enumerate(roles.getRegistersAttr().asArrayRef()))
      total +=
          count * (roles.getFirstThread(role + 1) - roles.getFirstThread(role));
    return llvm::divideCeilSigned(total, threads);
  }

  LogicalResult checkParameterBytes() {
    uint64_t bytes = 0;
    for (Type type : kernel.getArgumentTypes())
      bytes = isa<TensorMapType>(type)
                  ? llvm::alignTo(bytes, alignof(TileTensorMap)) +
                        sizeof(TileTensorMap)
                  : bytes + sizeof(int64_t);
    int64_t limit = getChip(kernel).maxParameterBytes;
    if (std::cmp_greater(bytes, limit))
      return emitError(kernel.getLoc())
             << "the kernel needs " << bytes
             << " bytes of parameters, but the limit is " << limit
             << "; use fewer tensors, or 'disable_tma' on some copies";
    return success();
  }

  LaunchOp launch;
  RolesOp roles = getRoles(launch);
  int64_t threads = countBlockThreads(launch);
  tile::Builder host;
  tile::Builder b;
  SetVector<Value> captured;
  gpu::GPUFuncOp kernel;
  SmallVector<Value> arguments;
  IRMapping inKernel;
};
} // namespace

/// A name that is an identifier in every assembler.
static std::string getKernelName(StringRef function) {
  std::string name = function.str() + "_kernel";
  std::ranges::replace_if(name, std::not_fn(llvm::isAlnum), '_');
  return llvm::isAlpha(name.front()) ? name : "tile_" + name;
}

namespace {
struct OutlineKernelsPass
    : tile::impl::OutlineKernelsPassBase<OutlineKernelsPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (collect<LaunchOp>(module).empty())
      return;
    OpBuilder b(&getContext());
    auto container =
        gpu::GPUModuleOp::create(b, module.getLoc(), "kernels",
                                 b.getArrayAttr(b.getAttr<BackEndAttr>()));
    SymbolTable(module).insert(container);
    SymbolTable kernels(container);

    auto outline = [&](LaunchOp launch) -> LogicalResult {
      auto function = launch->getParentOfType<FunctionOpInterface>();
      if (!function || function->getParentOp() != module)
        return launch.emitOpError(
            "must be in a function of the outermost module");
      if (SmallVector<PersistentOp> loops = collect<PersistentOp>(launch);
          !loops.empty())
        return reportMissingPass(loops.front(), "tile-rasterize");
      markBoundsTests(launch);
      sinkArithmetic(launch);
      return Outliner(launch).outline(kernels,
                                      getKernelName(function.getName()));
    };
    if (failed(forEachLaunch(module, Progress::Awaited, outline)))
      signalPassFailure();
  }
};
} // namespace
