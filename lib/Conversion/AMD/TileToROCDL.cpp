//===- TileToROCDL.cpp - Finish kernels in LLVM and ROCDL -----------------===//

#include "Lowerings.h"
#include "Tile/Conversion/Common/ToLLVM.h"
#include "Tile/Conversion/Passes.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Conversion/AMDGPUToROCDL/AMDGPUToROCDL.h"
#include "mlir/Conversion/GPUToROCDL/GPUToROCDLPass.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILETOROCDLPASS
#include "Tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static LowerToLLVMOptions getOptions(MLIRContext *context) {
  LowerToLLVMOptions options(context);
  options.useBarePtrCallConv = true;
  return options;
}

AmdTypeConverter::AmdTypeConverter(MLIRContext *context)
    : LLVMTypeConverter(context, ::getOptions(context)) {
  amdgpu::populateCommonGPUTypeAndAttributeConversions(*this);
}

static LogicalResult convert(gpu::GPUModuleOp module) {
  MLIRContext *context = module.getContext();
  amdgpu::Chipset chipset = *amdgpu::Chipset::parse(getChip(module).name);
  AmdTypeConverter converter(context);
  RewritePatternSet patterns(context);
  populateAMDGPUToROCDLConversionPatterns(converter, patterns, chipset);

  // Upstream's set also lowers `math` to the device libraries, so only the
  // patterns for `gpu` ops are taken.
  RewritePatternSet ofGpu(context);
  populateGpuToROCDLConversionPatterns(converter, ofGpu, gpu::amd::Runtime::HIP,
                                       chipset);
  for (std::unique_ptr<RewritePattern> &pattern : ofGpu.getNativePatterns())
    if (std::optional<OperationName> root = pattern->getRootKind();
        root && isa_and_present<gpu::GPUDialect>(root->getDialect()))
      patterns.add(std::move(pattern));

  ConversionTarget target(*context);
  target.addLegalDialect<ROCDL::ROCDLDialect>();
  target.addLegalOp<ApproximateOp, AssumeOp>();
  return lowerToLLVM(module, converter, std::move(patterns), target);
}

/// Without a flat work-group size, a code object allows 256 threads at most.
static void declareBlockSize(LLVM::LLVMFuncOp kernel) {
  auto *rocdl = kernel.getContext()->getLoadedDialect<ROCDL::ROCDLDialect>();
  DenseI32ArrayAttr sizes =
      rocdl->getReqdWorkGroupSizeAttrHelper().getAttr(kernel);
  if (!sizes)
    return;
  std::string threads = std::to_string(sizes[0] * sizes[1] * sizes[2]);
  rocdl->getFlatWorkGroupSizeAttrHelper().setAttr(
      kernel, StringAttr::get(kernel.getContext(), threads + "," + threads));
}

namespace {
struct TileToROCDLPass : tile::impl::TileToROCDLPassBase<TileToROCDLPass> {
  void runOnOperation() override {
    gpu::GPUModuleOp module = getOperation();
    if (getChip(module).vendor != Vendor::Amd)
      return;
    if (failed(convert(module)))
      return signalPassFailure();
    relaxAtomics(module, "agent");
    module.walk(declareBlockSize);
  }
};
} // namespace
