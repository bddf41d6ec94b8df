//===- Nvptx.cpp - Kernels as PTX -----------------------------------------===//

#include "Tile/Target/Nvptx.h"

#include "BackEnd.h"
#include "Tile/Hardware/Chip.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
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
static void keepWgmmaLoopsRolled(llvm::Function &kernel,
                                 const llvm::LoopInfo &loops) {
  for (llvm::Instruction &instruction : llvm::instructions(kernel))
    if (isInlinePtxWith(instruction, "wgmma.mma_async"))
      for (llvm::Loop *loop = loops.getLoopFor(instruction.getParent()); loop;
           loop = loop->getParentLoop())
        loop->setLoopAlreadyUnrolled();
}

/// ptxas 12.4 to 13.4 may schedule the read of a 64-bit zero too early, where
/// a wide multiply overwrites it under a predicate. The read then sees what the
/// registers held before. So such a zero crosses the join as its complement.
static void hideConditionalZeros(llvm::Function &kernel,
                                 const llvm::LoopInfo &loops) {
  llvm::Constant *zero =
      llvm::ConstantInt::get(llvm::Type::getInt64Ty(kernel.getContext()), 0);
  for (llvm::BasicBlock &block : kernel) {
    if (loops.isLoopHeader(&block))
      continue;
    for (llvm::PHINode &join : block.phis()) {
      if (!llvm::is_contained(join.incoming_values(), zero) ||
          llvm::all_of(join.incoming_values(),
                       llvm::IsaPred<llvm::Constant, llvm::LoadInst>))
        continue;
      llvm::IRBuilder<> b(&*block.getFirstInsertionPt());
      llvm::Value *restored = b.CreateNot(&join);
      join.replaceUsesWithIf(
          restored, [&](llvm::Use &use) { return use.getUser() != restored; });
      for (llvm::BasicBlock *from : llvm::SmallSetVector<llvm::BasicBlock *, 2>(
               join.block_begin(), join.block_end())) {
        b.SetInsertPoint(from->getTerminator());
        join.setIncomingValueForBlock(
            from, b.CreateNot(join.getIncomingValueForBlock(from)));
      }
    }
  }
}

static void avoidFaultsOfPtxas(llvm::Function &kernel) {
  if (kernel.isDeclaration())
    return;
  llvm::DominatorTree dominators(kernel);
  llvm::LoopInfo loops(dominators);
  keepWgmmaLoopsRolled(kernel, loops);
  hideConditionalZeros(kernel, loops);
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
                     llvm::for_each(kernels, avoidFaultsOfPtxas);
                   }};
  }();
  return backEnd;
}

FailureOr<std::string> tile::translateToPtx(ModuleOp module) {
  return compile(module, Vendor::Nvidia, llvm::CodeGenFileType::AssemblyFile);
}
