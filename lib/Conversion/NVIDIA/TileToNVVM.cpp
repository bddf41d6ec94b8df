//===- TileToNVVM.cpp - Finish kernels in LLVM and NVVM -------------------===//

#include "Tile/Conversion/Common/ToLLVM.h"
#include "Tile/Conversion/Passes.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Runtime/Calls.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILETONVVMPASS
#include "Tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// `gpu.func` cannot carry these attributes through its lowering.
static void passByValue(LLVM::LLVMFuncOp kernel, unsigned parameter) {
  OpBuilder b(kernel);
  Type bytes = LLVM::LLVMArrayType::get(b.getI8Type(), sizeof(TileTensorMap));
  kernel.setArgAttr(parameter, LLVM::LLVMDialect::getByValAttrName(),
                    TypeAttr::get(bytes));
  kernel.setArgAttr(parameter, LLVM::LLVMDialect::getAlignAttrName(),
                    b.getI64IntegerAttr(alignof(TileTensorMap)));
  kernel.setArgAttr(parameter, NVVM::NVVMDialect::getGridConstantAttrName(),
                    b.getUnitAttr());
}

namespace {
struct TileToNVVMPass : tile::impl::TileToNVVMPassBase<TileToNVVMPass> {
  void runOnOperation() override {
    gpu::GPUModuleOp module = getOperation();
    if (getChip(module).vendor != Vendor::Nvidia)
      return;
    SmallVector<std::pair<StringAttr, unsigned>> tensorMaps;
    for (auto kernel : module.getOps<gpu::GPUFuncOp>())
      for (BlockArgument parameter : kernel.getArguments())
        if (isa<nvgpu::TensorMapDescriptorType>(parameter.getType()))
          tensorMaps.emplace_back(kernel.getNameAttr(),
                                  parameter.getArgNumber());

    if (failed(convert()))
      return signalPassFailure();
    for (auto [name, parameter] : tensorMaps)
      passByValue(module.lookupSymbol<LLVM::LLVMFuncOp>(name), parameter);
    relaxAtomics(module, "device");
  }

  LogicalResult convert() {
    MLIRContext *context = &getContext();
    LowerToLLVMOptions options(context);
    options.useBarePtrCallConv = true;
    LLVMTypeConverter converter(context, options);
    configureGpuToNVVMTypeConverter(converter);
    converter.addConversion([&](nvgpu::TensorMapDescriptorType) {
      return LLVM::LLVMPointerType::get(context);
    });

    // These patterns include calls of libdevice, so they get a lower benefit
    // than those for LLVM's own intrinsics.
    RewritePatternSet patterns(context);
    populateGpuToNVVMConversionPatterns(converter, patterns, /*benefit=*/0);

    ConversionTarget target(*context);
    target.addLegalDialect<NVVM::NVVMDialect>();
    target.addLegalOp<ApproximateOp, AssumeOp, MmaSyncOp, NamedBarrierOp, PinOp,
                      WgmmaOp>();
    return lowerToLLVM(getOperation(), converter, std::move(patterns), target);
  }
};
} // namespace
