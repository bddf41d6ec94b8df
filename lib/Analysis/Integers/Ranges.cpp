//===- Ranges.cpp - Ranges and divisors, from definitions -----------------===//

#include "Arithmetic.h"
#include "Tile/Analysis/Alignment.h"
#include "Tile/Analysis/Integers.h"
#include "Tile/Dialect/Internals.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/IR/Operator.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::ConstantRange;

/// No memory holds so many elements, but a size of an empty tensor may be
/// larger.
static constexpr int64_t kMaxRealSize = int64_t{1} << 48;

unsigned tile::getWidth(Value value) {
  return value.getType().isIndex() ? 64
                                   : value.getType().getIntOrFloatBitWidth();
}

std::optional<FloorRemainder> FloorRemainder::match(Operation *op) {
  auto product = isa<arith::SubIOp>(op)
                     ? op->getOperand(1).getDefiningOp<arith::MulIOp>()
                     : nullptr;
  if (!product)
    return std::nullopt;
  for (int side : {0, 1})
    if (auto quotient =
            product->getOperand(side).getDefiningOp<arith::FloorDivSIOp>();
        quotient && quotient.getLhs() == op->getOperand(0) &&
        quotient.getRhs() == product->getOperand(1 - side))
      return FloorRemainder{quotient.getLhs(), quotient.getRhs()};
  return std::nullopt;
}

/// From `least` to `most`, both signed and included.
static ConstantRange between(const APInt &least, const APInt &most) {
  return ConstantRange::getNonEmpty(least, most + 1);
}

static ConstantRange between(unsigned width, int64_t least, int64_t most) {
  return between(APInt(64, least, true).truncSSat(width),
                 APInt(64, most, true).truncSSat(width));
}

IntegerAnalysis::Facts IntegerAnalysis::Facts::unknown(unsigned width) {
  return {ConstantRange::getFull(width), 0};
}

IntegerAnalysis::Facts IntegerAnalysis::Facts::exactly(const APInt &number) {
  return {number, number.countr_zero()};
}

IntegerAnalysis::Facts IntegerAnalysis::Facts::join(const Facts &other) const {
  return {range.unionWith(other.range, ConstantRange::Signed),
          std::min(zeros, other.zeros)};
}

void IntegerAnalysis::Facts::narrow(const ConstantRange &other) {
  // Only code that never runs has an empty range.
  ConstantRange both = range.intersectWith(other, ConstantRange::Signed);
  if (!both.isEmptySet())
    range = both;
}

bool IntegerAnalysis::isBelow(Value value, int64_t limit) {
  ConstantRange range = getRange(value);
  return range.isAllNonNegative() && range.getSignedMax().slt(limit);
}

int64_t IntegerAnalysis::getDivisor(Value value, int64_t limit) {
  return std::min(limit, int64_t{1} << std::min(getFacts(value).zeros, 62U));
}

IntegerAnalysis::Facts IntegerAnalysis::getFacts(OpFoldResult operand) {
  APInt number;
  auto value = dyn_cast<Value>(operand);
  if (!value)
    return Facts::exactly(
        cast<IntegerAttr>(cast<Attribute>(operand)).getValue());
  if (auto found = known.find(value); found != known.end())
    return found->second;
  if (matchPattern(value, m_ConstantInt(&number)))
    return Facts::exactly(number);
  unsigned width = getWidth(value);
  if (depth == kMaxDepth)
    return Facts::unknown(width);

  llvm::SaveAndRestore deeper(depth, depth + 1);
  Facts facts = inferFromDefinition(value);
  if (facts.range.isEmptySet())
    facts.range = ConstantRange::getFull(width);
  if (value == alignedVariable.first)
    facts.zeros = std::max(facts.zeros, alignedVariable.second);
  facts.zeros = std::min(facts.zeros, width);
  // A comparison may lead back here through its other side. So those with
  // constants come first, and that side can use them.
  for (Others others : {Others::Constants, Others::Variables}) {
    learnFromUses(value, others, facts);
    known.insert_or_assign(value, facts);
  }
  return facts;
}

IntegerAnalysis::Facts IntegerAnalysis::inferFromDefinition(Value value) {
  if (auto result = dyn_cast<OpResult>(value))
    return inferResult(result);
  if (std::optional<Counter> counter = Counter::of(value))
    return inferCounter(value, *counter);

  Facts facts = Facts::unknown(getWidth(value));
  auto argument = cast<BlockArgument>(value);
  auto kernel =
      dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp());
  if (!kernel || !argument.getOwner()->isEntryBlock())
    return facts;
  unsigned number = argument.getArgNumber();
  if (auto ends =
          kernel.getArgAttrOfType<DenseI64ArrayAttr>(number, kRangeAttr);
      ends && getWidth(value) <= 64)
    facts.range = between(getWidth(value), ends[0], ends[1]);
  if (auto divisor = kernel.getArgAttrOfType<IntegerAttr>(number, kDivisorAttr))
    facts.zeros = divisor.getValue().countr_zero();
  return facts;
}

IntegerAnalysis::Facts IntegerAnalysis::inferCounter(Value value,
                                                     const Counter &counter) {
  Facts first = getFacts(counter.first);
  Facts step = getFacts(counter.step);
  ConstantRange end = getFacts(counter.end).range;
  Facts facts{ConstantRange::getFull(getWidth(value)),
              std::min(first.zeros, step.zeros)};
  Operation *owner = value.getParentBlock()->getParentOp();
  if (auto loop = dyn_cast<scf::ForOp>(owner);
      loop && loop.getUnsignedCmp() &&
      !(first.range.isAllNonNegative() && end.isAllNonNegative()))
    return facts;

  APInt least = first.range.getSignedMin();
  APInt last = end.getSignedMax().sgt(least) ? end.getSignedMax() - 1 : least;
  if (const APInt *stride = step.range.getSingleElement();
      stride && stride->isStrictlyPositive() && first.range.isSingleElement())
    last -= (last - least).urem(*stride);
  facts.range = between(least, last);
  if (isa<LaunchOp, PersistentOp>(owner))
    facts.narrow(between(64, 0, INT32_MAX - 1));
  return facts;
}

/// An aligned tensor's rows are multiples of the alignment.
static int64_t getSizeDivisor(memref::DimOp size) {
  auto type = dyn_cast<MemRefType>(size.getSource().getType());
  if (!type || !isTensorType(type) ||
      size.getConstantIndex() != type.getRank() - 1)
    return 1;
  return elementsIn(type, getAlignment(size.getSource()));
}

IntegerAnalysis::Facts IntegerAnalysis::inferResult(OpResult result) {
  Operation *op = result.getOwner();
  Facts nothing = Facts::unknown(getWidth(result));
  return TypeSwitch<Operation *, Facts>(op)
      .Case([&](memref::DimOp size) -> Facts {
        return {between(64, 0,
                        trust == Trust::NoOverflow ? kMaxRealSize : INT64_MAX),
                llvm::Log2_64(getSizeDivisor(size))};
      })
      .Case([&](arith::SelectOp choice) {
        return getFacts(choice.getTrueValue())
            .join(getFacts(choice.getFalseValue()));
      })
      .Case([&](scf::IfOp branch) {
        unsigned number = result.getResultNumber();
        return getFacts(branch.thenYield().getOperand(number))
            .join(getFacts(branch.elseYield().getOperand(number)));
      })
      .Case([&](arith::CmpIOp test) {
        ConstantRange lhs = getRange(test.getLhs());
        ConstantRange rhs = getRange(test.getRhs());
        llvm::CmpInst::Predicate predicate =
            convertPredicate(test.getPredicate());
        bool holds = lhs.icmp(predicate, rhs);
        return holds || lhs.icmp(llvm::CmpInst::getInversePredicate(predicate),
                                 rhs)
                   ? Facts::exactly(APInt(1, holds))
                   : nothing;
      })
      .Default([&](Operation *) {
        if (isIntegerCast(op))
          return inferCast(op, getFacts(op->getOperand(0)));
        if (!isa_and_present<arith::ArithDialect>(op->getDialect()) ||
            op->getNumOperands() != 2 || op->getNumResults() != 1 ||
            op->getOperand(0).getType() != result.getType())
          return nothing;
        Facts lhs = getFacts(op->getOperand(0));
        Facts facts = inferBinary(op, lhs, getFacts(op->getOperand(1)));
        if (std::optional<FloorRemainder> rest = FloorRemainder::match(op))
          if (ConstantRange divisor = getRange(rest->divisor);
              divisor.isAllPositive())
            facts.narrow(
                {APInt::getZero(getWidth(result)), divisor.getSignedMax()});
        return facts;
      });
}

IntegerAnalysis::Facts IntegerAnalysis::inferCast(Operation *op,
                                                  const Facts &source) {
  unsigned width = getWidth(op->getResult(0));
  return {isa<arith::IndexCastOp, arith::ExtSIOp>(op)
              ? source.range.sextOrTrunc(width)
              : source.range.zextOrTrunc(width),
          std::min(source.zeros, width)};
}

/// Of a quotient that is rounded away from zero, by `direction`, if it is not
/// whole.
static ConstantRange allowRounding(const ConstantRange &truncated,
                                   int direction) {
  APInt step(truncated.getBitWidth(), direction, /*isSigned=*/true,
             /*implicitTrunc=*/true);
  return truncated.unionWith(truncated.add(step), ConstantRange::Signed);
}

IntegerAnalysis::Facts IntegerAnalysis::inferBinary(Operation *op,
                                                    const Facts &lhs,
                                                    const Facts &rhs) {
  using namespace arith;
  const ConstantRange &a = lhs.range;
  const ConstantRange &b = rhs.range;
  unsigned width = a.getBitWidth();
  unsigned noWrap =
      trust == Trust::NoOverflow && op->getResult(0).getType().isIndex()
          ? llvm::OverflowingBinaryOperator::NoSignedWrap
          : 0;
  bool areNatural = a.isAllNonNegative() && b.isAllNonNegative();

  auto dropZeros = [&](uint64_t count) {
    return lhs.zeros -
           static_cast<unsigned>(std::min<uint64_t>(count, lhs.zeros));
  };
  const APInt *divisor = b.getSingleElement();
  unsigned common = std::min(lhs.zeros, rhs.zeros);
  unsigned ofShift = dropZeros(b.getUnsignedMax().getLimitedValue());
  unsigned ofQuotient =
      divisor && divisor->isPowerOf2() ? dropZeros(divisor->logBase2()) : 0;

  if (isa<AddIOp>(op))
    return {a.addWithNoWrap(b, noWrap), common};
  if (isa<SubIOp>(op))
    return {a.subWithNoWrap(b, noWrap), common};
  if (isa<MulIOp>(op))
    return {a.multiplyWithNoWrap(b, noWrap), lhs.zeros + rhs.zeros};
  if (isa<ShLIOp>(op))
    return {a.shlWithNoWrap(b, noWrap),
            lhs.zeros + static_cast<unsigned>(
                            b.getUnsignedMin().getLimitedValue(width))};
  if (isa<ShRUIOp, ShRSIOp>(op))
    return {isa<ShRUIOp>(op) ? a.lshr(b) : a.ashr(b), ofShift};
  if (isa<DivUIOp, DivSIOp>(op))
    return {isa<DivUIOp>(op) ? a.udiv(b) : a.sdiv(b), ofQuotient};
  if (isa<FloorDivSIOp>(op))
    return {areNatural ? a.udiv(b) : allowRounding(a.sdiv(b), -1), ofQuotient};
  if (isa<CeilDivUIOp, CeilDivSIOp>(op))
    return {allowRounding(isa<CeilDivUIOp>(op) ? a.udiv(b) : a.sdiv(b), 1),
            ofQuotient};
  if (isa<RemUIOp, RemSIOp>(op))
    return {isa<RemUIOp>(op) ? a.urem(b) : a.srem(b), common};
  if (isa<MinUIOp, MinSIOp>(op))
    return {isa<MinUIOp>(op) ? a.umin(b) : a.smin(b), common};
  if (isa<MaxUIOp, MaxSIOp>(op))
    return {isa<MaxUIOp>(op) ? a.umax(b) : a.smax(b), common};
  if (isa<AndIOp>(op))
    return {a.binaryAnd(b), std::max(lhs.zeros, rhs.zeros)};
  if (isa<OrIOp, XOrIOp>(op))
    return {isa<OrIOp>(op) ? a.binaryOr(b) : a.binaryXor(b), common};
  return Facts::unknown(width);
}
