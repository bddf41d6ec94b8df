//===- Kernels.cpp - Compiled kernels, for any chip -----------------------===//

#include "Tile/Target/Kernels.h"

#include "BackEnd.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Target/Amdgcn.h"
#include "Tile/Target/Nvptx.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "llvm/BinaryFormat/ELF.h"

using namespace mlir;
using namespace mlir::tile;

FailureOr<std::string> tile::translateToLLVMIR(ModuleOp module) {
  return compile(module, getChip(module).vendor, std::nullopt);
}

FailureOr<std::string> tile::translateToAssembly(ModuleOp module) {
  return getChip(module).vendor == Vendor::Amd ? translateToAmdgcn(module)
                                               : translateToPtx(module);
}

bool tile::isOwn(gpu::GPUModuleOp kernels) {
  ArrayAttr targets = kernels.getTargetsAttr();
  return targets && llvm::any_of(targets, llvm::IsaPred<BackEndAttr>);
}

static FailureOr<std::string> translateToImage(ModuleOp module,
                                               bool mayAssemble) {
  if (getChip(module).vendor == Vendor::Amd)
    return mayAssemble ? translateToHsaco(module) : translateToAmdgcn(module);
  return mayAssemble && findPtxas() ? translateToCubin(module)
                                    : translateToPtx(module);
}

static gpu::ObjectAttr describeImage(Operation *kernels, StringRef image) {
  mlir::Builder b(kernels->getContext());
  const Chip &chip = getChip(kernels);
  Attribute target = chip.vendor == Vendor::Amd
                         ? Attribute(b.getAttr<ROCDL::ROCDLTargetAttr>(
                               /*optLevel=*/2, getAmdgcn().triple, chip.name))
                         : b.getAttr<NVVM::NVVMTargetAttr>(
                               /*optLevel=*/2, getNvptx().triple, chip.name);
  return gpu::ObjectAttr::get(target,
                              image.starts_with(llvm::ELF::ElfMagic)
                                  ? gpu::CompilationTarget::Binary
                                  : gpu::CompilationTarget::Assembly,
                              b.getStringAttr(image));
}

LogicalResult tile::serializeKernels(ModuleOp module, bool mayAssemble) {
  auto all = module.getOps<gpu::GPUModuleOp>();
  auto own = llvm::find_if(all, isOwn);
  if (own == all.end())
    return success();
  FailureOr<std::string> image = translateToImage(
      module, mayAssemble || getChip(module).vendor == Vendor::Amd);
  if (succeeded(image))
    replaceByBinary(*own, *image);
  return image;
}

void tile::replaceByBinary(gpu::GPUModuleOp kernels, StringRef image) {
  OpBuilder b(kernels);
  gpu::BinaryOp::create(b, kernels.getLoc(), kernels.getName(),
                        /*offloadingHandler=*/nullptr,
                        describeImage(kernels, image));
  kernels.erase();
}

namespace {
/// Upstream's NVVM target would leave out what Nvptx.cpp guards against, and
/// its ROCDL target needs ROCm.
struct BackEndModel : gpu::TargetAttrInterface::FallbackModel<BackEndModel> {
  std::optional<SmallVector<char, 0>>
  serializeToObject(Attribute, Operation *kernels,
                    const gpu::TargetOptions &options) const {
    FailureOr<std::string> image = translateToImage(
        kernels->getParentOfType<ModuleOp>(),
        options.getCompilationTarget() >= gpu::CompilationTarget::Binary);
    if (failed(image))
      return std::nullopt;
    return SmallVector<char, 0>(image->begin(), image->end());
  }

  Attribute createObject(Attribute, Operation *kernels,
                         const SmallVector<char, 0> &image,
                         const gpu::TargetOptions &) const {
    return describeImage(kernels, {image.data(), image.size()});
  }
};
} // namespace

void tile::registerBackEnd(DialectRegistry &registry) {
  registry.addExtension(
      +[](MLIRContext *context, TileDialect *, gpu::GPUDialect *) {
        context->loadDialect<NVVM::NVVMDialect, ROCDL::ROCDLDialect>();
        BackEndAttr::attachInterface<BackEndModel>(*context);
      });
}
