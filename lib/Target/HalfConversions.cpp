//===- HalfConversions.cpp - Between f32 and 16-bit floats ----------------===//

#include "HalfConversions.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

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

/// The element of a vector that `op` widens from bf16 to 32 bits, or null.
static ExtractElementInst *findWidenedElement(Instruction &op) {
  Value *half = nullptr;
  // Beside f16 arithmetic, the conversion has been spelled as a shift.
  auto shift =
      m_Shl(m_ZExt(m_CombineOr(m_BitCast(m_Value(half)), m_Value(half))),
            m_SpecificInt(16));
  bool widens =
      op.getType()->isFloatTy()
          ? match(&op, m_FPExt(m_Value(half))) && half->getType()->isBFloatTy()
          : op.getType()->isIntegerTy(32) && match(&op, shift) &&
                half->getType()->getPrimitiveSizeInBits() == 16;
  return widens ? dyn_cast<ExtractElementInst>(half) : nullptr;
}

/// A bf16 in the upper half of a register becomes an f32 by one `and`. ptxas
/// would move it to the lower half first, and then shift it back.
static void widenUpperHalves(Function &kernel) {
  constexpr uint32_t kUpperHalf = 0xFFFF0000;
  for (Instruction &op : make_early_inc_range(instructions(kernel))) {
    ExtractElementInst *element = findWidenedElement(op);
    uint64_t number = 0;
    if (!element || !match(element->getIndexOperand(), m_ConstantInt(number)))
      continue;
    Value *run = element->getVectorOperand();
    unsigned count = cast<FixedVectorType>(run->getType())->getNumElements();
    if (number % 2 == 0 || count % 2 != 0)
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

/// Two results that share a register are rounded by one instruction, which is
/// also several times faster than the one for a single result.
static void packAsPairs(Function &kernel) {
  for (Instruction &op : make_early_inc_range(instructions(kernel))) {
    Value *low = nullptr;
    Value *high = nullptr;
    if (!op.getType()->isIntegerTy(32) ||
        !match(&op, m_c_Or(m_ZExt(m_BitCast(m_Value(low))),
                           m_Shl(m_ZExt(m_BitCast(m_Value(high))),
                                 m_SpecificInt(16)))) ||
        !low->getType()->is16bitFPTy() || high->getType() != low->getType())
      continue;
    IRBuilder<> b(&op);
    Value *pair = b.CreateInsertElement(
        b.CreateInsertElement(FixedVectorType::get(low->getType(), 2), low,
                              uint64_t{0}),
        high, 1);
    op.replaceAllUsesWith(b.CreateBitCast(pair, op.getType()));
    RecursivelyDeleteTriviallyDeadInstructions(&op);
  }
}

void mlir::tile::simplifyHalfConversions(Function &kernel) {
  packAsPairs(kernel);
  widenBeforeMagnitudes(kernel);
  widenUpperHalves(kernel);
}
