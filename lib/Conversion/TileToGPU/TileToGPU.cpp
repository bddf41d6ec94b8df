//===- TileToGPU.cpp - Distribute a block's work to threads ---------------===//

#include "../Storage.h"
#include "Elements.h"
#include "ParallelLoops.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Conversion/Passes.h"
#include "Tile/Transforms/Prerequisites.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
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
  Type f32 = sum.getType().getElementType();
  auto update = [&](function_ref<Value(Value, Value)> compute) {
    auto loop = ParallelOp::create(b, sum.getType().getShape(),
                                   sum.getType().getLayout());
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(loop.getBody());
    ValueRange at = loop.getBody()->getArguments();
    StoreOp::create(b, compute(at[0], at[1]), sum, at);
  };
  auto load = [&](Value tile, Value row, Value column, bool transpose) {
    if (transpose)
      std::swap(row, column);
    Type element = cast<ShapedType>(tile.getType()).getElementType();
    return b.convertElements(
        LoadOp::create(b, element, tile, ValueRange{row, column}, TypedAttr()),
        f32);
  };

  if (gemm.getClear())
    update([&](Value, Value) { return b.zero(f32); });
  b.repeat(b.index(gemm.getK()), [&](Value k) {
    update([&](Value i, Value j) -> Value {
      Value left = load(gemm.getA(), i, k, gemm.getTransposeA());
      Value right = load(gemm.getB(), k, j, gemm.getTransposeB());
      return math::FmaOp::create(b, left, right, load(sum, i, j, false));
    });
  });
  gemm.erase();
}

/// Outside parallel loops every thread loads, and the first one stores.
static void lowerUniformAccess(Operation *op) {
  tile::Builder b(op);
  if (auto store = dyn_cast<StoreOp>(op))
    emitStore(b, {op, getIndices(op), b.equal(emitThreadId(b), 0)},
              store.getValue());
  else
    op->replaceAllUsesWith(
        emitLoad(b, {op, getIndices(op), b.boolean(true)}, 1));
  op->erase();
}

static void lowerAllocations(gpu::GPUFuncOp kernel) {
  // LLVM promotes only the allocas of the entry block to registers.
  tile::Builder b(&kernel.front().front());
  for (FragmentOp fragment : collect<FragmentOp>(kernel)) {
    b.setInsertionPointToStart(&kernel.front());
    setStorage(b, fragment,
               memref::AllocaOp::create(b, getStorageType(fragment.getType())));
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

/// The pass that should have removed `op`, or nothing.
static StringRef findMissingPass(Operation *op) {
  if (isa<CopyOp, FillOp>(op))
    return "tile-expand-copies";
  if (isa<PipelinedOp>(op))
    return "tile-skew-loops";
  if (auto gemm = dyn_cast<GemmOp>(op))
    if (gemm.getClearIf() || !isa<SharedType>(gemm.getA().getType()) ||
        !isa<SharedType>(gemm.getB().getType()))
      return "tile-select-gemms";
  if (isa<LoadOp, StoreOp>(op) &&
      isa<FragmentType>(getArrayOperand(op).get().getType()) &&
      !isInOwnRegisters(op))
    return "tile-infer-layouts";
  return {};
}

static LogicalResult convert(gpu::GPUFuncOp kernel) {
  if (failed(requireProgress(kernel, Progress::Awaited)))
    return failure();
  for (Operation *op : collect<Operation *>(kernel))
    if (StringRef pass = findMissingPass(op); !pass.empty())
      return op->emitOpError("needs --") << pass << " to run first";

  lowerAllocations(kernel);
  for (GemmOp gemm : collect<GemmOp>(kernel))
    if (!getInstruction(gemm))
      expandToMultiplyAdds(gemm);
  for (ParallelOp loop : collect<ParallelOp>(kernel))
    distribute(loop);
  for (Operation *op : collect<Operation *>(kernel))
    if (isa<LoadOp, StoreOp>(op))
      lowerUniformAccess(op);

  IRRewriter rewriter(kernel);
  for (BarrierOp barrier : collect<BarrierOp>(kernel))
    if (!barrier.getWarp() && !barrier->getParentOfType<RolesOp>()) {
      rewriter.setInsertionPoint(barrier);
      rewriter.replaceOpWithNewOp<gpu::BarrierOp>(barrier);
    }
  for (unsigned index = 0; index < kernel.getNumArguments(); ++index)
    kernel.removeArgAttr(index, kAlignmentAttr);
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
