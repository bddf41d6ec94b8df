//===- Narrowing.cpp - Comparisons and divisions in 32 bits ---------------===//

#include "Narrowing.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LazyValueInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

static constexpr unsigned kBits = 32;

namespace {
/// How the operands of an instruction fit in the low half.
struct Fit {
  bool asUnsigned = true;
  bool asSigned = true;
};

/// Scalar evolution knows the counters of loops, and lazy value info the
/// branches round an instruction.
class Ranges {
public:
  explicit Ranges(Function &kernel)
      : libraryTable(kernel.getParent()->getTargetTriple()),
        library(libraryTable), assumptions(kernel), dominators(kernel),
        loops(dominators),
        evolution(kernel, library, assumptions, dominators, loops),
        values(&assumptions, &kernel.getDataLayout()) {}

  Fit findFit(Instruction &op) {
    Fit fit;
    for (Use &operand : op.operands()) {
      const SCEV *expression = evolution.getSCEV(operand);
      ConstantRange range =
          values.getConstantRangeAtUse(operand, /*UndefAllowed=*/false)
              .intersectWith(evolution.getSignedRange(expression))
              .intersectWith(evolution.getUnsignedRange(expression));
      fit.asUnsigned &= range.getActiveBits() <= kBits;
      fit.asSigned &= range.getMinSignedBits() <= kBits;
    }
    return fit;
  }

  bool endsLoop(Instruction &op) const {
    const Loop *loop = loops.getLoopFor(op.getParent());
    return loop && loop->getLatchCmpInst() == &op;
  }

private:
  TargetLibraryInfoImpl libraryTable;
  TargetLibraryInfo library;
  AssumptionCache assumptions;
  DominatorTree dominators;
  LoopInfo loops;
  ScalarEvolution evolution;
  LazyValueInfo values;
};
} // namespace

static Value *emitNarrow(Instruction &op, Fit fit) {
  IRBuilder<> b(&op);
  Value *lhs = b.CreateTrunc(op.getOperand(0), b.getIntNTy(kBits));
  Value *rhs = b.CreateTrunc(op.getOperand(1), b.getIntNTy(kBits));
  // Sign extension keeps the unsigned order too.
  if (auto *test = dyn_cast<ICmpInst>(&op))
    return b.CreateICmp(fit.asSigned ? test->getPredicate()
                                     : test->getUnsignedPredicate(),
                        lhs, rhs);
  bool isDivision = op.getOpcode() == Instruction::UDiv ||
                    op.getOpcode() == Instruction::SDiv;
  return b.CreateZExt(isDivision ? b.CreateUDiv(lhs, rhs)
                                 : b.CreateURem(lhs, rhs),
                      op.getType());
}

void mlir::tile::narrowIntegers(Function &kernel) {
  if (kernel.isDeclaration())
    return;
  SmallVector<std::pair<Instruction *, Fit>> chosen;
  {
    Ranges ranges(kernel);
    for (Instruction &op : instructions(kernel)) {
      // ptxas unrolls no loop that tests only half of its counter.
      if (!(isa<ICmpInst>(op) || op.isIntDivRem()) || ranges.endsLoop(op) ||
          !op.getOperand(0)->getType()->isIntegerTy(2 * kBits))
        continue;
      Fit fit = ranges.findFit(op);
      if (fit.asUnsigned || (fit.asSigned && isa<ICmpInst>(op)))
        chosen.emplace_back(&op, fit);
    }
  }
  for (auto [op, fit] : chosen) {
    op->replaceAllUsesWith(emitNarrow(*op, fit));
    op->eraseFromParent();
  }
}
