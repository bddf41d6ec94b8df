//===- TileToGPU.cpp - Distribute a block's work to threads ---------------===//

#include "ParallelLoops.h"
#include "Registers.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/Gemms.h"
#include "Tile/Conversion/Common/Debugging.h"
#include "Tile/Conversion/Common/Lanes.h"
#include "Tile/Conversion/Common/Storage.h"
#include "Tile/Conversion/Passes.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILETOGPUPASS
#include "Tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Rewrites a gemm as one parallel loop over the accumulator for each k.
static void expandToMultiplyAdds(GemmOp gemm) {
  tile::Builder b(gemm);
  TypedValue<FragmentType> sum = gemm.getAccumulator();
  Type type = getWorkingType(sum.getType());
  auto update = [&](function_ref<Value(Value, Value)> compute) {
    b.parallel(sum.getType().getShape(), [&](ValueRange at) {
       Value total =
           b.convertElements(compute(at[0], at[1]), gemm.getSumType());
       StoreOp::create(b, total, sum, at);
     }).setLayoutAttr(sum.getType().getLayout());
  };
  auto load = [&](Value tile, Value row, Value column, bool transpose) {
    if (transpose)
      std::swap(row, column);
    return b.convertElements(LoadOp::create(b, tile, ValueRange{row, column}),
                             type);
  };

  if (gemm.getClear())
    update([&](Value, Value) { return b.zero(type); });
  b.repeat(b.index(gemm.getK()), [&](Value k) {
    update([&](Value i, Value j) {
      Value left = load(gemm.getA(), i, k, gemm.getTransposeA());
      Value right = load(gemm.getB(), k, j, gemm.getTransposeB());
      return b.multiplyAdd(left, right, load(sum, i, j, false));
    });
  });
  gemm.erase();
}

/// Outside parallel loops every thread loads, and writes its own registers.
/// Only thread 0 stores to memory, prints and asserts.
static void lowerUniform(Operation *op) {
  tile::Builder b(op);
  auto isFirst = [&] { return b.equal(emitThreadId(b), 0); };
  if (isDebugOp(op)) {
    b.when(isFirst(), [&] { emitDebugOp(b, op, op->getOperands()); });
    return op->erase();
  }
  Run run{op, getArrayOperand(op).get(), getIndices(op), b.boolean(true),
          Coordinates(getIndices(op).size(), 0)};
  ValueRange stored = op->getOperands().take_front(isa<LoadOp>(op) ? 0 : 1);
  Value result;
  if (isa<FragmentType>(getArrayType(op))) {
    result = emitRegisterAccess(b, run, stored);
  } else if (stored.empty()) {
    result = emitLoad(b, run, 1);
  } else {
    run.isActive = isFirst();
    emitWrite(b, run, stored);
  }
  if (result)
    op->replaceAllUsesWith(ValueRange(result));
  op->erase();
}

static void lowerAllocations(gpu::GPUFuncOp kernel) {
  // LLVM promotes only the allocas of the entry block to registers, so they all
  // go first, before anything that may branch.
  tile::Builder b(&kernel.front().front());
  for (FragmentOp fragment : collect<FragmentOp>(kernel)) {
    b.setInsertionPointToStart(&kernel.front());
    Value storage =
        memref::AllocaOp::create(b, getStorageType(fragment.getType()));
    b.setInsertionPoint(fragment);
    setStorage(b, fragment, storage);
    fragment.erase();
  }
  for (SharedOp tile : collect<SharedOp>(kernel)) {
    b.setInsertionPoint(tile);
    setStorage(b, tile,
               viewArena(b, b.index(tile.getOffsetAttr().getInt()),
                         getStorageType(tile.getType())));
    tile.erase();
  }
}

static void lowerFence(FenceOp fence) {
  static constexpr std::array kNvidia = {"block", "device", ""};
  static constexpr std::array kAmd = {"workgroup", "agent", ""};
  const auto &scopes = getChip(fence).vendor == Vendor::Amd ? kAmd : kNvidia;
  IRRewriter(fence).replaceOpWithNewOp<LLVM::FenceOp>(
      fence, LLVM::AtomicOrdering::seq_cst,
      scopes[llvm::to_underlying(fence.getScope())]);
}

/// The vendor's pass lowers those that `gpu.barrier` cannot express.
static void lowerBarrier(BarrierOp barrier) {
  const Chip &chip = getChip(barrier);
  // For AMD, LLVM sees by itself that the block is one wave.
  if (auto size =
          barrier->getParentOfType<gpu::GPUFuncOp>().getKnownBlockSize();
      chip.vendor == Vendor::Nvidia && size && size->front() == chip.warpSize)
    barrier.setWarp(true);
  if (!barrier.getWarp() && !barrier.getShared() &&
      !barrier->getParentOfType<RolesOp>())
    IRRewriter(barrier).replaceOpWithNewOp<gpu::BarrierOp>(barrier);
}

/// The pass that should have removed `op`, or nothing.
static StringRef findMissingPass(Operation *op) {
  if (isa<CopyOp, FillOp>(op))
    return "tile-expand-copies";
  if (isa<PipelinedOp>(op))
    return "tile-skew-loops";
  if (isa<ScanOp, CumsumOp>(op))
    return "tile-expand-scans";
  if (isa<AtomicOp>(op) && !op->use_empty() &&
      !op->getParentOfType<ParallelOp>())
    return "tile-expand-shorthands";
  if (auto gemm = dyn_cast<GemmOp>(op))
    for (OpOperand *operand : {&gemm.getAMutable(), &gemm.getBMutable()})
      if (gemm.getClearIf() || (isa<FragmentType>(operand->get().getType()) &&
                                !getOperandLayout(gemm, *operand)))
        return "tile-select-gemms";
  if (isElementAccess(op) && isa<FragmentType>(getArrayType(op)) &&
      !isInOwnRegisters(op))
    return "tile-infer-layouts";
  return {};
}

static Registers classifyRegisters(gpu::GPUFuncOp kernel) {
  if (!collect<GemmOp>(kernel).empty())
    return Registers::Scarce;
  const Chip &chip = getChip(kernel);
  auto blocks = kernel->getAttrOfType<IntegerAttr>(
      NVVM::NVVMDialect::getMinctasmAttrName());
  return blocks && chip.getRegisterBudget(kernel.getKnownBlockSize()->front(),
                                          blocks.getInt()) >=
                       chip.maxRegistersPerThread * 3 / 4
             ? Registers::Plenty
             : Registers::Spare;
}

static void lowerReduceLanes(ReduceLanesOp reduce) {
  tile::Builder b(reduce);
  Value total = reduce.getValue();
  int64_t lanes = getChip(reduce).warpSize;
  if (isa<IntegerType>(total.getType()))
    reduceAcrossLanes(b, reduce.getCombiner(), total, lanes - 1);
  else // Floats round in the order of CUDA's usual loop, the far lanes first.
    for (int64_t bit = lanes / 2; bit != 0; bit /= 2)
      reduceAcrossLanes(b, reduce.getCombiner(), total, bit);
  IRRewriter(b).replaceOp(reduce, total);
}

static LogicalResult convert(gpu::GPUFuncOp kernel) {
  if (failed(requireProgress(kernel, Progress::Awaited)))
    return failure();
  for (Operation *op : collect<Operation *>(kernel))
    if (StringRef pass = findMissingPass(op); !pass.empty())
      return reportMissingPass(op, pass);

  lowerAllocations(kernel);
  for (GemmOp gemm : collect<GemmOp>(kernel))
    if (!gemm.getMatrixInstruction())
      expandToMultiplyAdds(gemm);
  Registers registers = classifyRegisters(kernel);
  for (ParallelOp loop : collect<ParallelOp>(kernel))
    distribute(loop, registers);
  for (Operation *op : collect<Operation *>(kernel))
    if (isElementAccess(op) || isDebugOp(op))
      lowerUniform(op);
  for (WarpReduceOp reduce : collect<WarpReduceOp>(kernel))
    lowerWarpReduce(reduce);
  llvm::for_each(collect<ReduceLanesOp>(kernel), lowerReduceLanes);
  llvm::for_each(collect<ShuffleOp>(kernel), lowerShuffle);
  llvm::for_each(collect<FenceOp>(kernel), lowerFence);

  llvm::for_each(collect<BarrierOp>(kernel), lowerBarrier);
  for (unsigned index = 0; index < kernel.getNumArguments(); ++index)
    for (StringRef fact : {kAlignmentAttr, kRangeAttr, kDivisorAttr})
      kernel.removeArgAttr(index, fact);
  return success();
}

namespace {
struct TileToGPUPass : tile::impl::TileToGPUPassBase<TileToGPUPass> {
  void runOnOperation() override {
    for (gpu::GPUFuncOp kernel : collect<gpu::GPUFuncOp>(getOperation()))
      if (failed(convert(kernel)))
        return signalPassFailure();
  }
};
} // namespace
