//===- Predicates.h - Comparisons in LLVM's terms ---------------*- C++ -*-===//

#ifndef TILE_LIB_ANALYSIS_INTEGERS_PREDICATES_H
#define TILE_LIB_ANALYSIS_INTEGERS_PREDICATES_H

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

} // namespace mlir::tile

#endif // TILE_LIB_ANALYSIS_INTEGERS_PREDICATES_H
