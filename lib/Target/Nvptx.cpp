//===- Nvptx.cpp - Kernels as PTX -----------------------------------------===//

#include "Tile/Target/Nvptx.h"

#include "BackEnd.h"
#include "HalfConversions.h"
#include "Narrowing.h"
#include "Predicates.h"
#include "Tile/Hardware/Chip.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/Regex.h"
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

/// When ptxas 12.8 to 13.0 unrolls a loop, it may take what one iteration has
/// computed from a wgmma's result for the next iteration's too.
static void keepWgmmaLoopsRolled(llvm::Function &kernel,
                                 const llvm::LoopInfo &loops) {
  for (llvm::Instruction &instruction : llvm::instructions(kernel))
    if (isInlinePtxWith(instruction, "wgmma.mma_async"))
      for (llvm::Loop *loop = loops.getLoopFor(instruction.getParent()); loop;
           loop = loop->getParentLoop())
        loop->setLoopAlreadyUnrolled();
}

/// The values that may reach the phi `join`, through any other phis.
static llvm::SetVector<llvm::Value *> listSources(llvm::PHINode &join) {
  llvm::SetVector<llvm::Value *> sources(llvm::from_range,
                                         join.incoming_values());
  for (size_t next = 0; next < sources.size(); ++next)
    if (auto *earlier = dyn_cast<llvm::PHINode>(sources[next]))
      sources.insert_range(earlier->incoming_values());
  return sources;
}

/// Whether predicated arithmetic may overwrite a 64-bit zero at `join`. Loads
/// are safe, since a scoreboard orders them, and so are loop headers, since no
/// back edge becomes a predicate.
static bool mayOverwriteZero(llvm::PHINode &join, const llvm::LoopInfo &loops) {
  return join.getType()->isIntegerTy(64) &&
         !loops.isLoopHeader(join.getParent()) &&
         !llvm::all_of(join.incoming_values(),
                       llvm::IsaPred<llvm::Constant, llvm::LoadInst>) &&
         listSources(join).contains(
             llvm::Constant::getNullValue(join.getType()));
}

/// ptxas 12.4 to 13.4 may schedule the read of a 64-bit zero too early, where
/// a wide multiply overwrites it under a predicate. The read then sees what the
/// registers held before. So such a zero crosses the join as its complement.
/// The optimiser would undo that, and must have run already.
static void hideConditionalZeros(llvm::Function &kernel,
                                 const llvm::LoopInfo &loops) {
  for (llvm::BasicBlock &block : kernel) {
    for (llvm::PHINode &join : block.phis()) {
      if (!mayOverwriteZero(join, loops))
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

/// Beside accumulators, loads that start early would take registers that they
/// need, and narrowed counters would leave the uniform registers.
static void streamlineUnlessMultiplying(llvm::Function &kernel) {
  auto multiplies = [](const llvm::Instruction &instruction) {
    const auto *call = dyn_cast<llvm::IntrinsicInst>(&instruction);
    return isInlinePtxWith(instruction, "mma") ||
           (call &&
            call->getCalledFunction()->getName().starts_with("llvm.nvvm.mma"));
  };
  if (llvm::any_of(llvm::instructions(kernel), multiplies))
    return;
  narrowIntegers(kernel);
  predicateAccesses(kernel);
}

const BackEnd &tile::getNvptx() {
  static const BackEnd backEnd = [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    // The optimiser takes vector loads apart, and they must be whole again
    // before they get predicates.
    return BackEnd{"nvptx64-nvidia-cuda", "", "function(load-store-vectorizer)",
                   [](llvm::Module &kernels) {
                     llvm::for_each(kernels, markAlignedInstructions);
                   },
                   [](llvm::Module &kernels) {
                     llvm::for_each(kernels, streamlineUnlessMultiplying);
                     llvm::for_each(kernels, simplifyHalfConversions);
                     llvm::for_each(kernels, avoidFaultsOfPtxas);
                   }};
  }();
  return backEnd;
}

/// ptxas 13.0 takes `neg.s16` and `abs.s16` of -32768 for 32768 when the result
/// is widened. Instruction selection makes them too, so this edits the text.
static std::string widenShortNegations(StringRef ptx) {
  static const llvm::Regex negation("(neg|abs)\\.s16 \t(.*), (.*);");
  static constexpr StringRef kWide = R"({ .reg .s32 w; cvt.s32.s16 w, \3; )"
                                     R"(\1.s32 w, w; cvt.u16.u32 \2, w; })";
  std::string result;
  for (StringRef line : llvm::split(ptx, '\n'))
    (result += line.contains(".s16") ? negation.sub(kWide, line) : line) +=
        '\n';
  result.pop_back();
  return result;
}

FailureOr<std::string> tile::translateToPtx(ModuleOp module) {
  FailureOr<std::string> ptx =
      compile(module, Vendor::Nvidia, llvm::CodeGenFileType::AssemblyFile);
  if (failed(ptx))
    return failure();
  return widenShortNegations(*ptx);
}
