//===- Widening.cpp - From bf16 to f32 in one instruction -----------------===//

#include "Widening.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

/// The magnitude of an f32 operand is free, but LLVM takes it before widening.
static void widenBeforeMagnitudes(Function &kernel) {
  for (Instruction &op : make_early_inc_range(instructions(kernel))) {
    Value *half = nullptr;
    if (!match(&op, m_FPExt(m_OneUse(m_FAbs(m_Value(half))))) ||
        !half->getType()->isBFloatTy())
      continue;
    IRBuilder<> b(&op);
    op.replaceAllUsesWith(b.CreateUnaryIntrinsic(
        Intrinsic::fabs, b.CreateFPExt(half, op.getType())));
    op.eraseFromParent();
  }
}

/// A bf16 in the upper half of a register becomes an f32 by one `and`. ptxas
/// would move it to the lower half first, and then shift it back.
static void widenUpperHalves(Function &kernel) {
  constexpr uint32_t kUpperHalf = 0xFFFF0000;
  for (Instruction &op : make_early_inc_range(instructions(kernel))) {
    Value *run = nullptr;
    uint64_t number = 0;
    auto element = m_ExtractElt(m_Value(run), m_ConstantInt(number));
    bool widens =
        match(&op, m_FPExt(element))
            ? run->getType()->getScalarType()->isBFloatTy()
            : match(&op, m_Shl(m_ZExt(m_CombineOr(element, m_BitCast(element))),
                               m_SpecificInt(16))) &&
                  run->getType()->getScalarSizeInBits() == 16;
    if (!widens || op.getType()->getPrimitiveSizeInBits() != 32 ||
        op.getType()->isVectorTy() || number % 2 == 0)
      continue;
    unsigned count = cast<FixedVectorType>(run->getType())->getNumElements();
    if (count % 2 != 0)
      continue;
    IRBuilder<> b(&op);
    Value *words =
        b.CreateBitCast(run, FixedVectorType::get(b.getInt32Ty(), count / 2));
    Value *word = b.CreateExtractElement(words, number / 2);
    op.replaceAllUsesWith(
        b.CreateBitCast(b.CreateAnd(word, kUpperHalf), op.getType()));
    op.eraseFromParent();
  }
}

void mlir::tile::simplifyWidening(Function &kernel) {
  widenBeforeMagnitudes(kernel);
  widenUpperHalves(kernel);
}
