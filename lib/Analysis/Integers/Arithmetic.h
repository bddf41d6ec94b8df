//===- Arithmetic.h - The arith ops that are followed -----------*- C++ -*-===//

#ifndef TILE_LIB_ANALYSIS_INTEGERS_ARITHMETIC_H
#define TILE_LIB_ANALYSIS_INTEGERS_ARITHMETIC_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/IR/InstrTypes.h"

namespace mlir::tile {

inline llvm::CmpInst::Predicate
convertPredicate(arith::CmpIPredicate predicate) {
  using enum llvm::CmpInst::Predicate;
  // In the order of arith's enum.
  constexpr std::array kPredicates = {ICMP_EQ,  ICMP_NE,  ICMP_SLT, ICMP_SLE,
                                      ICMP_SGT, ICMP_SGE, ICMP_ULT, ICMP_ULE,
                                      ICMP_UGT, ICMP_UGE};
  return kPredicates[llvm::to_underlying(predicate)];
}

/// How the operand `use` of a comparison relates to the other one, if the
/// comparison gives `outcome`.
inline llvm::CmpInst::Predicate getRelation(OpOperand &use, bool outcome) {
  llvm::CmpInst::Predicate predicate =
      convertPredicate(cast<arith::CmpIOp>(use.getOwner()).getPredicate());
  if (!outcome)
    predicate = llvm::CmpInst::getInversePredicate(predicate);
  return use.getOperandNumber() == 0
             ? predicate
             : llvm::CmpInst::getSwappedPredicate(predicate);
}

inline bool isIntegerCast(Operation *op) {
  return isa<arith::IndexCastOp, arith::IndexCastUIOp, arith::ExtSIOp,
             arith::ExtUIOp, arith::TruncIOp>(op);
}

/// The constant from 1 to INT32_MAX by which `op` divides and rounds down, or
/// 0. It may be spelled as a shift.
inline int64_t findFloorDivisor(Operation *op) {
  bool shifts = isa_and_present<arith::ShRUIOp, arith::ShRSIOp>(op);
  if (!shifts && !isa_and_present<arith::DivUIOp, arith::FloorDivSIOp>(op))
    return 0;
  int64_t number = getConstantIntValue(op->getOperand(1)).value_or(-1);
  if (number < 0 || number > (shifts ? 30 : INT32_MAX))
    return 0;
  return shifts ? int64_t{1} << number : number;
}

} // namespace mlir::tile

#endif // TILE_LIB_ANALYSIS_INTEGERS_ARITHMETIC_H
