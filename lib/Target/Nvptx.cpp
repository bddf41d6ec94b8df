//===- Nvptx.cpp - Kernels as LLVM IR and PTX -----------------------------===//

#include "Tile/Target/Nvptx.h"

#include "Tile/Dialect/Tile.h"
#include "Tile/Target/LLVMModule.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/ScopedPrinter.h"
#include "llvm/Support/TargetSelect.h"

using namespace mlir;
using namespace mlir::tile;

static constexpr StringLiteral kTriple = "nvptx64-nvidia-cuda";

static std::unique_ptr<llvm::TargetMachine> createMachine(const Chip &chip) {
  llvm::Triple triple(kTriple);
  static const llvm::Target *target = [&] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    std::string error;
    return llvm::TargetRegistry::lookupTarget(triple, error);
  }();
  // A multiply and an add round twice, as in the reference, unless their
  // fastmath flags say otherwise.
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, chip.name, chip.isaFeature, options, std::nullopt));
}

static bool isInlinePtxWith(const llvm::Instruction &instruction,
                            StringRef text) {
  const auto *call = dyn_cast<llvm::CallInst>(&instruction);
  return call && call->isInlineAsm() &&
         cast<llvm::InlineAsm>(call->getCalledOperand())
             ->getAsmString()
             .contains(text);
}

/// MLIR cannot say of inline PTX that a whole warp must run it together, and
/// LLVM would then feel free to copy it into the arms of a branch.
static void markAlignedInstructions(llvm::Function &kernel) {
  for (llvm::Instruction &instruction : llvm::instructions(kernel))
    if (isInlinePtxWith(instruction, ".aligned"))
      cast<llvm::CallInst>(instruction).setConvergent();
}

/// When ptxas 12.8 to 13.0 unrolls a loop, it may take what one trip has
/// computed from a wgmma's result for the next trip's too.
static void keepWgmmaLoopsRolled(llvm::Function &kernel) {
  if (kernel.isDeclaration())
    return;
  llvm::DominatorTree dominators(kernel);
  llvm::LoopInfo loops(dominators);
  for (llvm::Instruction &instruction : llvm::instructions(kernel))
    if (isInlinePtxWith(instruction, "wgmma.mma_async"))
      for (llvm::Loop *loop = loops.getLoopFor(instruction.getParent()); loop;
           loop = loop->getParentLoop())
        loop->setLoopAlreadyUnrolled();
}

using Printer =
    function_ref<std::string(llvm::TargetMachine &, llvm::Module &)>;

static FailureOr<std::string> translate(ModuleOp module, Printer print) {
  auto containers = llvm::to_vector(module.getOps<gpu::GPUModuleOp>());
  if (containers.empty())
    return emitError(module.getLoc(), "there is no 'tile.launch' to compile, "
                                      "or none that has an effect");
  if (containers.size() > 1)
    return containers[1].emitOpError(
        "is a second module of kernels, but one file holds only one");

  std::unique_ptr<llvm::TargetMachine> machine = createMachine(getChip(module));
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> kernels =
      translateFor(*machine, containers.front(), context);
  if (!kernels)
    return failure();
  llvm::for_each(*kernels, markAlignedInstructions);
  // The passes have unrolled and vectorised already; ptxas does the rest.
  llvm::PipelineTuningOptions tuning;
  tuning.LoopUnrolling = tuning.LoopInterleaving = tuning.LoopVectorization =
      false;
  optimizeFor(*machine, *kernels, tuning);
  llvm::for_each(*kernels, keepWgmmaLoopsRolled);
  return print(*machine, *kernels);
}

FailureOr<std::string> tile::translateToLLVMIR(ModuleOp module) {
  return translate(module, [](llvm::TargetMachine &, llvm::Module &kernels) {
    return llvm::to_string(kernels);
  });
}

FailureOr<std::string> tile::translateToPtx(ModuleOp module) {
  return translate(
      module, [](llvm::TargetMachine &machine, llvm::Module &kernels) {
        SmallString<0> text;
        llvm::raw_svector_ostream stream(text);
        llvm::legacy::PassManager passes;
        machine.addPassesToEmitFile(passes, stream, nullptr,
                                    llvm::CodeGenFileType::AssemblyFile);
        passes.run(kernels);
        return std::string(text);
      });
}

LogicalResult tile::serializeKernels(ModuleOp module, bool mayAssemble) {
  if (module.getOps<gpu::GPUModuleOp>().empty())
    return success();
  bool assembles = mayAssemble && findPtxas().has_value();
  FailureOr<std::string> image =
      assembles ? translateToCubin(module) : translateToPtx(module);
  if (failed(image))
    return failure();

  replaceByBinary(*module.getOps<gpu::GPUModuleOp>().begin(), *image,
                  assembles);
  return success();
}

void tile::replaceByBinary(gpu::GPUModuleOp kernels, StringRef image,
                           bool isAssembled) {
  OpBuilder b(kernels);
  b.getContext()->loadDialect<NVVM::NVVMDialect>();
  Attribute target = NVVM::NVVMTargetAttr::get(b.getContext(), /*optLevel=*/2,
                                               kTriple, getChip(kernels).name);
  Attribute object =
      gpu::ObjectAttr::get(target,
                           isAssembled ? gpu::CompilationTarget::Binary
                                       : gpu::CompilationTarget::Assembly,
                           b.getStringAttr(image));
  gpu::BinaryOp::create(b, kernels.getLoc(), kernels.getName(),
                        /*offloadingHandler=*/nullptr, object);
  kernels.erase();
}
