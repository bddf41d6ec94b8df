//===- Nvptx.cpp - Kernels as PTX -----------------------------------------===//

#include "Tile/Target/Nvptx.h"

#include "BackEnd.h"
#include "Tile/Hardware/Chip.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/TargetSelect.h"

using namespace mlir;
using namespace mlir::tile;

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

const BackEnd &tile::getNvptx() {
  static const BackEnd backEnd = [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    return BackEnd{"nvptx64-nvidia-cuda", "",
                   [](llvm::Module &kernels) {
                     llvm::for_each(kernels, markAlignedInstructions);
                   },
                   [](llvm::Module &kernels) {
                     llvm::for_each(kernels, keepWgmmaLoopsRolled);
                   }};
  }();
  return backEnd;
}

FailureOr<std::string> tile::translateToPtx(ModuleOp module) {
  return compile(module, Vendor::Nvidia, llvm::CodeGenFileType::AssemblyFile);
}
