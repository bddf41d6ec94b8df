//===- Amdgcn.cpp - Kernels as AMDGCN and code objects --------------------===//

#include "Tile/Target/Amdgcn.h"

#include "BackEnd.h"
#include "Tile/Hardware/Chip.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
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

/// If LLVM 22 can see that both operands fit 24 bits, it divides in f32, and
/// gets quotients from 2^22 on wrong. A fence hides the dividend's bits, and
/// emits nothing.
static void hideDividend(llvm::Instruction &op) {
  unsigned bits = op.getType()->getScalarSizeInBits();
  if ((bits != 32 && bits != 64) || isa<llvm::Constant>(op.getOperand(1)))
    return;
  llvm::IRBuilder<> b(&op);
  llvm::Type *real = op.getType()->getWithNewType(bits == 32 ? b.getFloatTy()
                                                             : b.getDoubleTy());
  llvm::Value *hidden =
      b.CreateArithmeticFence(b.CreateBitCast(op.getOperand(0), real), real);
  op.setOperand(0, b.CreateBitCast(hidden, op.getType()));
}

/// LLVM 22 makes a product that is then rounded to f16 into a mixed
/// multiply-add of +0, which loses the sign of a zero.
static void keepRounding(llvm::Instruction &truncation) {
  auto *source = dyn_cast<llvm::FPMathOperator>(truncation.getOperand(0));
  if (!truncation.getType()->getScalarType()->isHalfTy() ||
      (source && source->hasAllowContract() && source->hasNoSignedZeros()))
    return;
  llvm::Value *wide = truncation.getOperand(0);
  truncation.setOperand(0, llvm::IRBuilder<>(&truncation)
                               .CreateArithmeticFence(wide, wide->getType()));
}

static void avoidFaults(llvm::Module &kernels) {
  for (llvm::Function &kernel : kernels)
    for (llvm::Instruction &op :
         llvm::make_early_inc_range(llvm::instructions(kernel)))
      if (op.isIntDivRem())
        hideDividend(op);
      else if (isa<llvm::FPTruncInst>(op))
        keepRounding(op);
      else
        avoidBF16(op);
}

const BackEnd &tile::getAmdgcn() {
  static const BackEnd backEnd = [] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTarget();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUAsmPrinter();
    // Unless fragments are split first, each becomes one vector that must fill
    // neighbouring registers.
    return BackEnd{"amdgcn-amd-amdhsa",
                   "function(instcombine<no-verify-fixpoint>,sroa)",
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
