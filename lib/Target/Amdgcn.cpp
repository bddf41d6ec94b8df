//===- Amdgcn.cpp - Kernels as AMDGCN and code objects --------------------===//

#include "Tile/Target/Amdgcn.h"

#include "BackEnd.h"
#include "Tile/Hardware/Chip.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/KnownBits.h"
#include "llvm/Support/TargetSelect.h"

using namespace mlir;
using namespace mlir::tile;

static void setCodeObjectVersion(llvm::Module &kernels) {
  // Version 6 adds nothing that we use, and needs ROCm 6.3.
  constexpr uint32_t kVersion = 500;
  kernels.setModuleFlag(llvm::Module::Error, "amdhsa_code_object_version",
                        kVersion);
}

static llvm::Value *widen(llvm::IRBuilder<> &b, llvm::Value *value) {
  return b.CreateFPExt(value, value->getType()->getWithNewType(b.getFloatTy()));
}

/// LLVM 22 aborts on some maxima, minima and conversions of bf16.
static void avoidBF16(llvm::Instruction &op) {
  if (op.getNumOperands() == 0 ||
      !op.getOperand(0)->getType()->getScalarType()->isBFloatTy())
    return;
  llvm::IRBuilder<> b(&op);
  if (isa<llvm::FPToSIInst, llvm::FPToUIInst>(op))
    return op.setOperand(0, widen(b, op.getOperand(0)));
  auto *call = dyn_cast<llvm::IntrinsicInst>(&op);
  if (!call ||
      !llvm::is_contained({llvm::Intrinsic::maximum, llvm::Intrinsic::minimum},
                          call->getIntrinsicID()))
    return;
  llvm::Value *left = widen(b, op.getOperand(0));
  llvm::Value *wide = b.CreateBinaryIntrinsic(call->getIntrinsicID(), left,
                                              widen(b, op.getOperand(1)), call);
  op.replaceAllUsesWith(b.CreateFPTrunc(wide, op.getType()));
  op.eraseFromParent();
}

/// Passes the first operand through empty assembly, so that nothing is known of
/// it. An arithmetic fence would too, but on a uniform value it can fail to
/// select.
static void hideOperand(llvm::Instruction &op) {
  llvm::Type *type = op.getOperand(0)->getType();
  auto *identity = llvm::InlineAsm::get(
      llvm::FunctionType::get(type, type, /*isVarArg=*/false), "", "=v,0",
      /*hasSideEffects=*/false);
  llvm::CallInst *hidden =
      llvm::IRBuilder<>(&op).CreateCall(identity, op.getOperand(0));
  hidden->setDoesNotAccessMemory();
  op.setOperand(0, hidden);
}

/// If LLVM 22 can see that both operands fit 24 bits, it divides in f32, and
/// gets quotients from 2^22 on wrong.
static bool mayDivideWrongly(const llvm::Instruction &op) {
  constexpr unsigned kSafeBits = 21;
  return op.isIntDivRem() && op.getType()->getScalarSizeInBits() >= 32 &&
         !isa<llvm::Constant>(op.getOperand(1)) &&
         llvm::computeKnownBits(op.getOperand(0), op.getDataLayout())
                 .countMaxActiveBits() > kSafeBits;
}

static bool mayBeProduct(const llvm::Value *value) {
  const auto *op = dyn_cast<llvm::Instruction>(value);
  if (!op || isa<llvm::PHINode, llvm::LoadInst>(op))
    return false;
  if (const auto *call = dyn_cast<llvm::IntrinsicInst>(op))
    return !call->getCalledFunction()->isTargetIntrinsic();
  return !isa<llvm::ExtractElementInst, llvm::InsertElementInst,
              llvm::ShuffleVectorInst>(op) ||
         llvm::any_of(op->operand_values(), mayBeProduct);
}

/// LLVM 22 makes a product that is then rounded to f16 into a mixed
/// multiply-add of +0, which loses the sign of a zero.
static bool mayRoundWrongly(const llvm::Instruction &op) {
  if (!isa<llvm::FPTruncInst>(op) || !op.getType()->getScalarType()->isHalfTy())
    return false;
  const auto *source = dyn_cast<llvm::FPMathOperator>(op.getOperand(0));
  return !(source && source->hasAllowContract() &&
           source->hasNoSignedZeros()) &&
         mayBeProduct(op.getOperand(0));
}

static void avoidFaults(llvm::Module &kernels) {
  for (llvm::Function &kernel : kernels)
    for (llvm::Instruction &op :
         llvm::make_early_inc_range(llvm::instructions(kernel)))
      if (mayDivideWrongly(op) || mayRoundWrongly(op))
        hideOperand(op);
      else
        avoidBF16(op);
}

const BackEnd &tile::getAmdgcn() {
  static const BackEnd backEnd = [] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTarget();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUAsmPrinter();
    LLVMInitializeAMDGPUAsmParser();
    // Unless SROA runs first, each fragment becomes one vector that must fill
    // consecutive registers.
    return BackEnd{"amdgcn-amd-amdhsa",
                   "function(instcombine<no-verify-fixpoint>,sroa)", "",
                   setCodeObjectVersion, avoidFaults};
  }();
  return backEnd;
}

FailureOr<std::string> tile::translateToAmdgcn(ModuleOp module) {
  return compile(module, Vendor::Amd, llvm::CodeGenFileType::AssemblyFile);
}

FailureOr<std::string> tile::translateToHsaco(ModuleOp module) {
  FailureOr<std::string> object =
      compile(module, Vendor::Amd, llvm::CodeGenFileType::ObjectFile);
  return failed(object) ? object : linkCodeObject(module.getLoc(), *object);
}
