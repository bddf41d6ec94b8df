//===- BackEnd.cpp - LLVM's part in compiling kernels ---------------------===//

#include "BackEnd.h"

#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Target/Kernels.h"
#include "Tile/Target/LLVMModule.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace mlir::tile;

static std::unique_ptr<llvm::TargetMachine>
createMachine(const BackEnd &backEnd, const Chip &chip) {
  llvm::Triple triple(backEnd.triple);
  std::string error;
  // A multiply and an add round twice, as in the reference, unless their
  // fastmath flags say otherwise.
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(
      llvm::TargetRegistry::lookupTarget(triple, error)
          ->createTargetMachine(triple, chip.name, chip.features, options,
                                std::nullopt));
}

namespace {
/// Without a diagnostic handler, LLVM ends the process on an error.
struct Reporter : llvm::DiagnosticHandler {
  static constexpr StringLiteral kResources = "kernel-resource-usage";

  explicit Reporter(gpu::GPUModuleOp kernels) : kernels(kernels) {}

  bool isAnyRemarkEnabled() const override { return true; }
  bool isAnalysisRemarkEnabled(StringRef pass) const override {
    return pass == kResources;
  }

  bool handleDiagnostics(const llvm::DiagnosticInfo &info) override {
    if (const auto *remark =
            dyn_cast<llvm::DiagnosticInfoOptimizationBase>(&info))
      remarkOnSpills(*remark);
    if (info.getSeverity() != llvm::DS_Error)
      return true;
    std::string text;
    llvm::raw_string_ostream stream(text);
    llvm::DiagnosticPrinterRawOStream printer(stream);
    info.print(printer);
    emitError(kernels.getLoc()) << "LLVM cannot compile the kernels: " << text;
    return true;
  }

  /// LLVM reports the size of a kernel's scratch memory, and later its spills.
  void remarkOnSpills(const llvm::DiagnosticInfoOptimizationBase &remark) {
    for (const auto &argument : remark.getArgs()) {
      if (argument.Key == "ScratchSize")
        scratchBytes = argument.Val;
      if (argument.Key != "VGPRSpill" || scratchBytes == "0")
        continue;
      bool hasArrays = llvm::any_of(llvm::instructions(remark.getFunction()),
                                    llvm::IsaPred<llvm::AllocaInst>);
      bool spills = argument.Val != "0";
      // LLVM may leave a slot in the frame after it has removed every access.
      if (!spills && !hasArrays)
        continue;
      std::string cause = spills
                              ? "spills registers to"
                              : "keeps arrays that it indexes at run time in";
      remarkMissed(
          kernels.lookupSymbol(remark.getFunction().getName())->getLoc(),
          topic::kLocalMemory,
          "the kernel " + cause + " scratch memory: " + scratchBytes +
              " bytes a thread");
    }
  }

  gpu::GPUModuleOp kernels;
  std::string scratchBytes = "0";
};
} // namespace

static FailureOr<gpu::GPUModuleOp> findKernels(ModuleOp module, Vendor vendor) {
  const Chip &chip = getChip(module);
  if (chip.vendor != vendor)
    return emitError(module.getLoc())
           << "the target is " << chip.name << ", but that output needs one of "
           << (vendor == Vendor::Amd ? "AMD's" : "NVIDIA's") << ", such as "
           << getDefaultChip(vendor).name;
  auto containers =
      llvm::filter_to_vector(module.getOps<gpu::GPUModuleOp>(), isOwn);
  if (containers.empty())
    return emitError(module.getLoc(), "there is no 'tile.launch' to compile, "
                                      "or none that has an effect");
  if (containers.size() > 1)
    return containers[1].emitOpError(
        "is a second module of kernels, but one file holds only one");
  return containers.front();
}

FailureOr<std::string>
tile::compile(ModuleOp module, Vendor vendor,
              std::optional<llvm::CodeGenFileType> type) {
  FailureOr<gpu::GPUModuleOp> container = findKernels(module, vendor);
  if (failed(container))
    return failure();
  if (!container->getOps<gpu::GPUFuncOp>().empty())
    return container->emitOpError(
        "is only partly lowered; run --tile-pipeline until llvm first");
  const BackEnd &backEnd = vendor == Vendor::Amd ? getAmdgcn() : getNvptx();
  auto machine = createMachine(backEnd, getChip(module));
  llvm::LLVMContext context;
  context.setDiagnosticHandler(std::make_unique<Reporter>(*container));
  std::unique_ptr<llvm::Module> kernels =
      translateFor(*machine, *container, context);
  if (!kernels)
    return failure();

  backEnd.beforeOptimizing(*kernels);
  // The passes have unrolled and vectorised already.
  llvm::PipelineTuningOptions tuning;
  tuning.LoopUnrolling = tuning.LoopInterleaving = tuning.LoopVectorization =
      false;
  optimizeFor(*machine, *kernels, tuning, backEnd.firstPasses,
              backEnd.lastPasses);
  backEnd.afterOptimizing(*kernels);
  if (!type)
    return llvm::to_string(*kernels);

  std::string bytes = emitFile(*machine, *kernels, *type);
  if (context.getDiagHandlerPtr()->HasErrors)
    return failure();
  return bytes;
}
