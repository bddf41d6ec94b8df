//===- Arithmetic.h - The ops of arith that the analysis follows -*- C++
//-*-===//

#ifndef TILE_LIB_ANALYSIS_INTEGERS_ARITHMETIC_H
#define TILE_LIB_ANALYSIS_INTEGERS_ARITHMETIC_H

#include "mlir/Dialect/Arith/IR/Arith.h"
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

inline bool isIntegerCast(Operation *op) {
  return isa<arith::IndexCastOp, arith::IndexCastUIOp, arith::ExtSIOp,
             arith::ExtUIOp, arith::TruncIOp>(op);
}

} // namespace mlir::tile

#endif // TILE_LIB_ANALYSIS_INTEGERS_ARITHMETIC_H
