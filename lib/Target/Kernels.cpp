//===- Kernels.cpp - Compiled kernels, for any chip -----------------------===//

#include "Tile/Target/Kernels.h"

#include "BackEnd.h"
#include "Tile/Dialect/Tile.h"
#include "Tile/Target/Amdgcn.h"
#include "Tile/Target/Nvptx.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"

using namespace mlir;
using namespace mlir::tile;

FailureOr<std::string> tile::translateToLLVMIR(ModuleOp module) {
  return compile(module, getChip(module).vendor, std::nullopt);
}

FailureOr<std::string> tile::translateToAssembly(ModuleOp module) {
  return compile(module, getChip(module).vendor,
                 llvm::CodeGenFileType::AssemblyFile);
}

LogicalResult tile::serializeKernels(ModuleOp module, bool mayAssemble) {
  if (module.getOps<gpu::GPUModuleOp>().empty())
    return success();
  auto *translate = translateToHsaco;
  if (getChip(module).vendor == Vendor::Nvidia)
    translate = mayAssemble && findPtxas() ? translateToCubin : translateToPtx;
  FailureOr<std::string> image = translate(module);
  if (failed(image))
    return failure();
  replaceByBinary(*module.getOps<gpu::GPUModuleOp>().begin(), *image,
                  /*isAssembled=*/translate != translateToPtx);
  return success();
}

void tile::replaceByBinary(gpu::GPUModuleOp kernels, StringRef image,
                           bool isAssembled) {
  OpBuilder b(kernels);
  const Chip &chip = getChip(kernels);
  b.getContext()->loadDialect<NVVM::NVVMDialect, ROCDL::ROCDLDialect>();
  Attribute target = chip.vendor == Vendor::Amd
                         ? Attribute(b.getAttr<ROCDL::ROCDLTargetAttr>(
                               /*optLevel=*/2, getAmdgcn().triple, chip.name))
                         : b.getAttr<NVVM::NVVMTargetAttr>(
                               /*optLevel=*/2, getNvptx().triple, chip.name);
  Attribute object =
      gpu::ObjectAttr::get(target,
                           isAssembled ? gpu::CompilationTarget::Binary
                                       : gpu::CompilationTarget::Assembly,
                           b.getStringAttr(image));
  gpu::BinaryOp::create(b, kernels.getLoc(), kernels.getName(),
                        /*offloadingHandler=*/nullptr, object);
  kernels.erase();
}
