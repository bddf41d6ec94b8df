//===- LLVMModule.cpp - From the LLVM dialect to optimised LLVM IR --------===//

#include "Tile/Target/LLVMModule.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Support/TargetSelect.h"

using namespace mlir;

std::unique_ptr<llvm::Module> tile::translateFor(llvm::TargetMachine &machine,
                                                 Operation *module,
                                                 llvm::LLVMContext &context) {
  // The data layout decides the alignment of each access during translation.
  mlir::Builder b(module->getContext());
  module->setAttr(
      LLVM::LLVMDialect::getDataLayoutAttrName(),
      b.getStringAttr(machine.createDataLayout().getStringRepresentation()));
  module->setAttr(LLVM::LLVMDialect::getTargetTripleAttrName(),
                  b.getStringAttr(machine.getTargetTriple().str()));
  return translateModuleToLLVMIR(module, context, "tile");
}

static bool isTruncationToHalf(const llvm::Instruction &op) {
  return isa<llvm::FPTruncInst>(op) &&
         op.getType()->getScalarType()->isHalfTy();
}

/// LLVM 22 narrows arithmetic to f16 if its operands have no more bits of
/// fraction, though a bf16 may lie outside f16's range. It does not see through
/// a shift.
static void extendBF16ByShifts(llvm::Function &function) {
  if (llvm::none_of(llvm::instructions(function), isTruncationToHalf))
    return;
  for (llvm::Instruction &op :
       llvm::make_early_inc_range(llvm::instructions(function))) {
    if (!isa<llvm::FPExtInst>(op) ||
        !op.getOperand(0)->getType()->getScalarType()->isBFloatTy())
      continue;
    llvm::IRBuilder<> b(&op);
    auto like = [&](llvm::Type *each) {
      return op.getType()->getWithNewType(each);
    };
    llvm::Value *bits = b.CreateBitCast(op.getOperand(0), like(b.getInt16Ty()));
    bits = b.CreateShl(b.CreateZExt(bits, like(b.getInt32Ty())), 16);
    op.replaceAllUsesWith(b.CreateFPExt(
        b.CreateBitCast(bits, like(b.getFloatTy())), op.getType()));
    op.eraseFromParent();
  }
}

/// LLVM 22 assumes that an integer of few significant bits fits f16, however
/// large it is. Clamping to an odd bound hides the trailing zeros from LLVM.
static void clampIntegersForHalf(llvm::Function &function) {
  // This rounds to infinity, as all larger numbers do.
  constexpr int64_t kOverflow = 65535;
  for (llvm::Instruction &op : llvm::instructions(function)) {
    if (!isa<llvm::SIToFPInst, llvm::UIToFPInst>(op) ||
        !op.getType()->getScalarType()->isHalfTy())
      continue;
    llvm::Value *number = op.getOperand(0);
    if (number->getType()->getScalarSizeInBits() <= 16)
      continue;
    llvm::IRBuilder<> b(&op);
    auto clamp = [&](llvm::Intrinsic::ID kind, int64_t bound) {
      number = b.CreateBinaryIntrinsic(
          kind, number, llvm::ConstantInt::getSigned(number->getType(), bound));
    };
    if (isa<llvm::SIToFPInst>(op)) {
      clamp(llvm::Intrinsic::smin, kOverflow);
      clamp(llvm::Intrinsic::smax, -kOverflow);
    } else {
      clamp(llvm::Intrinsic::umin, kOverflow);
    }
    op.setOperand(0, number);
  }
}

/// Only some chips convert an integer to bf16 in one rounding. The others go
/// through f32, as PyTorch does, and that can differ in the last bit.
static void roundIntegersThroughF32(llvm::Function &function) {
  for (llvm::Instruction &op :
       llvm::make_early_inc_range(llvm::instructions(function))) {
    if (!isa<llvm::SIToFPInst, llvm::UIToFPInst>(op) ||
        !op.getType()->getScalarType()->isBFloatTy())
      continue;
    llvm::IRBuilder<> b(&op);
    llvm::Value *wide =
        b.CreateCast(cast<llvm::CastInst>(op).getOpcode(), op.getOperand(0),
                     op.getType()->getWithNewType(b.getFloatTy()));
    op.replaceAllUsesWith(b.CreateFPTrunc(wide, op.getType()));
    op.eraseFromParent();
  }
}

void tile::optimizeFor(llvm::TargetMachine &machine, llvm::Module &module,
                       const llvm::PipelineTuningOptions &tuning,
                       StringRef firstPasses, StringRef lastPasses) {
  llvm::for_each(module, extendBF16ByShifts);
  llvm::for_each(module, clampIntegersForHalf);
  llvm::for_each(module, roundIntegersThroughF32);
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine, tuning);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  llvm::ModulePassManager passes;
  if (!firstPasses.empty())
    llvm::cantFail(builder.parsePassPipeline(passes, firstPasses));
  passes.addPass(
      builder.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O2));
  if (!lastPasses.empty())
    llvm::cantFail(builder.parsePassPipeline(passes, lastPasses));
  passes.run(module, modules);
}

std::string tile::emitFile(llvm::TargetMachine &machine, llvm::Module &module,
                           llvm::CodeGenFileType type) {
  SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  llvm::legacy::PassManager passes;
  machine.addPassesToEmitFile(passes, stream, nullptr, type);
  passes.run(module);
  return std::string(bytes);
}

void tile::initializeHostTarget() {
  [[maybe_unused]] static const bool once =
      llvm::InitializeNativeTarget() ||
      llvm::InitializeNativeTargetAsmPrinter();
}
