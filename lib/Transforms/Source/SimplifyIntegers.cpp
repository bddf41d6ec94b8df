//===- SimplifyIntegers.cpp - Rewrites that ranges allow ------------------===//

#include "SimplifyIntegers.h"

#include "Tile/Analysis/Integers.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::tile;

/// How far a comparison is followed, to its operands and to its uses.
static constexpr int kMaskDepth = 4;

static std::optional<int64_t> matchPowerOfTwo(Value value) {
  int64_t number = getConstantIntValue(value).value_or(0);
  return number > 0 && llvm::isPowerOf2_64(number) ? std::optional(number)
                                                   : std::nullopt;
}

/// A comparison may be the author's bounds test, so assumptions do not decide
/// it.
static Value decide(arith::CmpIOp test) {
  llvm::ConstantRange range =
      IntegerAnalysis(test, Trust::Checked).getRange(test);
  const APInt *outcome = range.getSingleElement();
  return outcome ? tile::Builder(test).boolean(outcome->isOne()) : Value();
}

static Value dropSigns(Operation *op) {
  if (auto shift = dyn_cast<arith::ShRSIOp>(op);
      shift && IntegerAnalysis(op).isNonNegative(shift.getLhs()))
    return tile::Builder(op).apply<arith::ShRUIOp>(shift.getLhs(),
                                                   shift.getRhs());
  std::optional<FloorRemainder> rest = FloorRemainder::match(op);
  if (!rest && !isa<arith::DivSIOp, arith::RemSIOp, arith::FloorDivSIOp,
                    arith::CeilDivSIOp, arith::MinSIOp>(op))
    return {};
  Value lhs = op->getOperand(0);
  Value rhs = rest ? rest->divisor : op->getOperand(1);
  tile::Builder b(op);
  IntegerAnalysis integers(op);
  if (integers.isNonNegative(lhs) && integers.isNonNegative(rhs)) {
    if (rest || isa<arith::RemSIOp>(op))
      return b.rem(lhs, rhs);
    if (isa<arith::MinSIOp>(op))
      return b.apply<arith::MinUIOp>(lhs, rhs);
    return isa<arith::CeilDivSIOp>(op) ? b.apply<arith::CeilDivUIOp>(lhs, rhs)
                                       : b.div(lhs, rhs);
  }
  std::optional<int64_t> power = matchPowerOfTwo(rhs);
  if (power && rest)
    return b.bitAnd(lhs, *power - 1);
  if (power && isa<arith::FloorDivSIOp>(op))
    return b.apply<arith::ShRSIOp>(lhs, int64_t{llvm::Log2_64(*power)});
  return {};
}

static bool isOnScalars(Operation *op) {
  return op->getNumOperands() == 2 &&
         op->getOperand(0).getType().isIntOrIndex() &&
         getWidth(op->getOperand(0)) <= 64;
}

bool tile::simplifyIntegers(ArrayRef<Operation *> ops) {
  bool hasChanged = false;
  // Last first, so that a remainder is seen before its quotient changes.
  for (Operation *op : llvm::reverse(ops)) {
    if (!isOnScalars(op) || op->use_empty())
      continue;
    auto test = dyn_cast<arith::CmpIOp>(op);
    if (Value simpler = test ? decide(test) : dropSigns(op)) {
      op->getResult(0).replaceAllUsesWith(simpler);
      hasChanged = true;
    }
  }
  return hasChanged;
}

static arith::CmpIPredicate dropSign(arith::CmpIPredicate predicate) {
  using enum arith::CmpIPredicate;
  switch (predicate) {
  case slt:
    return ult;
  case sle:
    return ule;
  case sgt:
    return ugt;
  case sge:
    return uge;
  default:
    return predicate;
  }
}

/// The low 32 bits of `value`. Up to `depth` levels of sums and products are
/// computed again in 32 bits.
static Value truncate(tile::Builder &b, Value value, int depth = 0) {
  Operation *op = value.getDefiningOp();
  if (depth > 0 &&
      isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op)) {
    Value lhs = truncate(b, op->getOperand(0), depth - 1);
    Value rhs = truncate(b, op->getOperand(1), depth - 1);
    if (isa<arith::MulIOp>(op))
      return b.mul(lhs, rhs);
    return isa<arith::AddIOp>(op) ? b.add(lhs, rhs) : b.sub(lhs, rhs);
  }
  return value.getType().isIndex()
             ? b.createOrFold<arith::IndexCastOp>(b.getI32Type(), value)
             : b.createOrFold<arith::TruncIOp>(b.getI32Type(), value);
}

static Value narrowConversion(arith::SIToFPOp op) {
  if (IntegerAnalysis(op, Trust::Checked)
          .getRange(op.getIn())
          .getMinSignedBits() > 32)
    return {};
  tile::Builder b(op);
  return arith::SIToFPOp::create(b, op.getType(), truncate(b, op.getIn()));
}

/// Whether the analysis may learn from `condition`, because it decides a branch
/// or is assumed.
static bool isInformative(Operation *condition, int depth = 0) {
  return llvm::any_of(condition->getUsers(), [&](Operation *user) {
    if (isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(user))
      return depth == kMaskDepth || isInformative(user, depth + 1);
    return isa<scf::IfOp, AssumeOp>(user);
  });
}

/// Where the divisor is a constant and the result part of an address, a narrow
/// division saves less than it costs LLVM to widen its result.
static bool isCostlyDivision(Operation *op) {
  if (!isa<arith::DivUIOp, arith::RemUIOp>(op) ||
      matchPowerOfTwo(op->getOperand(1)))
    return false;
  return !getConstantIntValue(op->getOperand(1)) ||
         llvm::all_of(op->getUsers(),
                      llvm::IsaPred<arith::IndexCastOp, arith::TruncIOp>);
}

static Value narrow(Operation *op) {
  if (op->getNumOperands() == 0 ||
      !op->getOperand(0).getType().isIntOrIndex() ||
      getWidth(op->getOperand(0)) != 64)
    return {};
  if (auto conversion = dyn_cast<arith::SIToFPOp>(op))
    return narrowConversion(conversion);
  auto test = dyn_cast<arith::CmpIOp>(op);
  if (!test && !isCostlyDivision(op))
    return {};
  IntegerAnalysis integers(op, Trust::Checked);
  llvm::ConstantRange both =
      integers.getRange(op->getOperand(0))
          .unionWith(integers.getRange(op->getOperand(1)),
                     llvm::ConstantRange::Signed);
  bool fitsSigned = test && both.getMinSignedBits() <= 32;
  if ((!fitsSigned && both.getActiveBits() > 32) ||
      (isInformative(op) && isOnlyAssumed(op)))
    return {};

  tile::Builder b(op);
  // The analysis learns only of the operands that a condition really has.
  int depth = test && !isInformative(test) ? kMaskDepth : 0;
  Value lhs = truncate(b, op->getOperand(0), depth);
  Value rhs = truncate(b, op->getOperand(1), depth);
  if (test)
    return b.compare(fitsSigned ? test.getPredicate()
                                : dropSign(test.getPredicate()),
                     lhs, rhs);
  Value result = isa<arith::DivUIOp>(op) ? b.div(lhs, rhs) : b.rem(lhs, rhs);
  Type type = op->getResultTypes().front();
  return type.isIndex() ? b.toIndex(result)
                        : arith::ExtUIOp::create(b, type, result);
}

bool tile::narrowIntegers(Operation *launch) {
  bool hasChanged = false;
  // Last first, so that each op sees its users as they will be.
  SmallVector<Operation *> ops = collect<Operation *>(launch);
  for (Operation *op : llvm::reverse(ops))
    if (Value narrower = narrow(op)) {
      IRRewriter(op).replaceOp(op, narrower);
      hasChanged = true;
    }
  return hasChanged;
}
