//===- Distributed.cpp - Kernels that await a vendor's ops ----------------===//

#include "Tile/Conversion/Common/Distributed.h"

#include "Tile/Analysis/Gemms.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Utils/Prerequisites.h"

using namespace mlir;
using namespace mlir::tile;

static bool hasUsableLayouts(GemmOp gemm) {
  for (OpOperand *operand : {&gemm.getAMutable(), &gemm.getBMutable()}) {
    auto fragment = dyn_cast<FragmentType>(operand->get().getType());
    std::optional<FragmentLayout> wanted = getOperandLayout(gemm, *operand);
    if (fragment
            ? !wanted || !wanted->isRenamingOf(fragment.getLayout().getValue())
            : gemm.getMatrixInstruction()->isAsync &&
                  !fitsDescriptor(gemm, *operand))
      return false;
  }
  return gemm.getAccumulator().getType().getLayout().getValue() ==
         getAccumulatorLayout(gemm);
}

static LogicalResult checkInput(gpu::GPUFuncOp function) {
  if (failed(requireProgress(function, Progress::Awaited)))
    return failure();
  for (Operation *op : collect<Operation *>(function))
    if (op->hasTrait<InKernel>() &&
        (!op->hasTrait<Unstable>() || isa<WarpReduceOp>(op)) &&
        !op->hasTrait<Manual>() &&
        !isa<SliceOp, SyncGroupOp, CommitCopiesOp, AwaitCopiesOp>(op) &&
        !(isa<GemmOp>(op) && cast<GemmOp>(op).getInstruction()))
      return reportMissingPass(op, "convert-tile-to-gpu");
  if (!function.getKnownBlockSizeAttr())
    return function.emitOpError("needs a 'known_block_size'");
  for (GemmOp gemm : collect<GemmOp>(function))
    if (!hasUsableLayouts(gemm))
      return gemm.emitOpError("has a tile whose layout ")
             << gemm.getMatrixInstruction()->name << " cannot use";
  return success();
}

/// Kernels that other compilers have put beside ours stay as they are.
static bool isTileKernel(gpu::GPUFuncOp kernel) {
  return kernel.getKnownBlockSizeAttr() ||
         llvm::any_of(collect<Operation *>(kernel),
                      [](Operation *op) { return op->hasTrait<InKernel>(); });
}

LogicalResult
tile::forEachKernel(gpu::GPUModuleOp module, Vendor vendor,
                    function_ref<LogicalResult(gpu::GPUFuncOp)> convert) {
  if (getChip(module).vendor != vendor)
    return success();
  for (gpu::GPUFuncOp kernel : collect<gpu::GPUFuncOp>(module)) {
    if (!isTileKernel(kernel))
      continue;
    if (failed(checkInput(kernel)) || failed(convert(kernel)))
      return failure();
    for (auto bridge : collect<UnrealizedConversionCastOp>(kernel))
      if (bridge->use_empty())
        bridge.erase();
  }
  return success();
}
