//===- Conditions.cpp - Ranges and divisors, from conditions --------------===//

#include "Arithmetic.h"
#include "Tile/Analysis/Integers.h"
#include "Tile/Dialect/Tile.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::ConstantRange;

static bool isInKernel(Operation *op) {
  while (op && !isa<LaunchOp>(op) && !op->hasAttr("gpu.kernel"))
    op = op->getParentOp();
  return op != nullptr;
}

/// Whether an assumption or an assertion has run, and can be relied on.
bool IntegerAnalysis::isBelieved(Operation *claim) const {
  Operation *later = claim->getBlock()->findAncestorOpInBlock(*at);
  if (!later || later == claim || !claim->isBeforeInBlock(later))
    return false;
  if (isa<AssumeOp>(claim) && trust < Trust::Assumptions)
    return false;
  // On AMD a kernel goes on after a failed assertion.
  if (isInKernel(claim))
    return isa<AssumeOp>(claim);
  // So does the host, but it launches nothing more.
  return isInKernel(at);
}

/// The constant that a choice gives when its condition is `side`, if it does.
static std::optional<bool> getConstantArm(Operation *choice, bool side) {
  Value arm;
  if (auto branch = dyn_cast<scf::IfOp>(choice))
    arm = (side ? branch.thenYield() : branch.elseYield()).getOperand(0);
  else
    arm = choice->getOperand(side ? 1 : 2);
  std::optional<int64_t> number = getConstantIntValue(arm);
  return number ? std::optional(*number != 0) : std::nullopt;
}

std::optional<bool> IntegerAnalysis::findTruthFromUse(OpOperand &use) {
  Operation *user = use.getOwner();
  if (auto branch = dyn_cast<scf::IfOp>(user);
      branch && branch->isProperAncestor(at))
    return branch.getThenRegion().isAncestor(at->getParentRegion());
  if (isa<AssumeOp, AssertOp>(user))
    return isBelieved(user) ? std::optional(true) : std::nullopt;
  if (!isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp, arith::SelectOp,
           scf::IfOp>(user) ||
      user->getNumResults() != 1 || !user->getResult(0).getType().isInteger(1))
    return std::nullopt;

  std::optional<bool> whole = findTruth(user->getResult(0));
  if (!whole)
    return std::nullopt;
  if (isa<arith::AndIOp, arith::OrIOp>(user))
    return *whole == isa<arith::AndIOp>(user) ? whole : std::nullopt;
  if (isa<arith::XOrIOp>(user))
    return matchPattern(user->getOperand(1), m_One()) ? std::optional(!*whole)
                                                      : std::nullopt;
  // If one arm of a choice is the opposite constant, the other was taken.
  for (bool side : {false, true})
    if (getConstantArm(user, side) == !*whole)
      return use.getOperandNumber() == 0 ? !side : *whole;
  return std::nullopt;
}

/// The value of a condition, if the place where the analysis stands shows it.
std::optional<bool> IntegerAnalysis::findTruth(Value condition) {
  if (depth == kMaxDepth)
    return std::nullopt;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  if (condition.hasOneUse())
    return findTruthFromUse(*condition.use_begin());
  if (auto found = truths.find(condition); found != truths.end())
    return found->second;
  for (OpOperand &use : condition.getUses())
    if (std::optional<bool> truth = findTruthFromUse(use))
      return truths[condition] = truth;
  return truths[condition] = std::nullopt;
}

void IntegerAnalysis::learnFromComparison(OpOperand &use, Others others,
                                          Facts &facts) {
  auto test = cast<arith::CmpIOp>(use.getOwner());
  Value side = test->getOperand(1 - use.getOperandNumber());
  if (static_cast<bool>(side.getDefiningOp<arith::ConstantOp>()) !=
      (others == Others::Constants))
    return;
  std::optional<bool> holds = findTruth(test);
  if (!holds)
    return;
  llvm::CmpInst::Predicate predicate = getRelation(use, *holds);
  Facts other = getFacts(side);
  facts.narrow(ConstantRange::makeAllowedICmpRegion(predicate, other.range));
  // Only a constant's zeros are those of every value that the other side takes.
  if (const APInt *number = other.range.getSingleElement();
      number && predicate == llvm::CmpInst::ICMP_EQ)
    facts.zeros = std::max(facts.zeros, number->countr_zero());
}

void IntegerAnalysis::learnFromCast(Operation *op, Others others,
                                    Facts &facts) {
  Facts result = inferCast(op, facts);
  learnFromUses(op->getResult(0), others, result);
  unsigned own = facts.range.getBitWidth();
  unsigned width = result.range.getBitWidth();
  facts.zeros = std::max(facts.zeros, std::min(result.zeros, own));
  if (width >= own)
    facts.narrow(result.range.zextOrTrunc(own));
  else if (facts.range.getMinSignedBits() <= width)
    facts.narrow(result.range.signExtend(own));
  else if (facts.range.getActiveBits() <= width)
    facts.narrow(result.range.zeroExtend(own));
}

/// If `value % n` is 0, then `value` has the low zeros of `n`.
void IntegerAnalysis::learnFromRemainder(Operation *op, Value value,
                                         Facts &facts) {
  std::optional<FloorRemainder> spelled = FloorRemainder::match(op);
  APInt number;
  if (op->getOperand(0) != value || (isa<arith::SubIOp>(op) && !spelled) ||
      !matchPattern(spelled ? spelled->divisor : op->getOperand(1),
                    m_ConstantInt(&number)))
    return;
  Facts rest = Facts::unknown(number.getBitWidth());
  learnFromUses(op->getResult(0), Others::Constants, rest);
  unsigned zeros =
      isa<arith::AndIOp>(op) ? number.countr_one() : number.countr_zero();
  facts.zeros = std::max(facts.zeros, std::min(zeros, rest.zeros));
}

/// It starts from the value's uses, since a value has few comparisons, but a
/// place may have any number of ops before it.
void IntegerAnalysis::learnFromUses(Value value, Others others, Facts &facts) {
  if (depth == kMaxDepth)
    return;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  if (value.getType().isInteger(1)) {
    if (std::optional<bool> truth = findTruth(value))
      facts.narrow(APInt(1, *truth));
    return;
  }
  for (OpOperand &use : value.getUses()) {
    Operation *user = use.getOwner();
    if (isa<arith::CmpIOp>(user))
      learnFromComparison(use, others, facts);
    else if (isIntegerCast(user))
      learnFromCast(user, others, facts);
    else if (others == Others::Constants &&
             isa<arith::RemSIOp, arith::RemUIOp, arith::AndIOp, arith::SubIOp>(
                 user))
      learnFromRemainder(user, value, facts);
  }
}
