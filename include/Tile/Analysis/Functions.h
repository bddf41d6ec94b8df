//===- Functions.h - The math functions that Tile expands -------*- C++ -*-===//

#ifndef TILE_ANALYSIS_FUNCTIONS_H
#define TILE_ANALYSIS_FUNCTIONS_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::tile {

/// Whether `op` is one of the language's functions, in any type.
inline bool isFunction(Operation *op) {
  return isa<math::ErfOp, math::ExpOp, math::Exp2Op, math::ExpM1Op, math::LogOp,
             math::Log2Op, math::Log10Op, math::Log1pOp, math::PowFOp,
             math::RsqrtOp, math::SinOp, math::CosOp, math::TanOp, math::TanhOp,
             math::SinhOp, math::CoshOp, math::AsinOp, math::AcosOp,
             math::AtanOp, math::Atan2Op, math::AsinhOp, math::AcoshOp,
             math::AtanhOp>(op);
}

/// Whether tile-expand-math takes `op`.
inline bool isExpandedFunction(Operation *op) {
  return isFunction(op) && isa<Float16Type, BFloat16Type, Float32Type>(
                               op->getResultTypes().front());
}

inline bool allows(Operation *op, arith::FastMathFlags wanted) {
  arith::FastMathFlagsAttr flags =
      cast<arith::ArithFastMathInterface>(op).getFastMathFlagsAttr();
  return flags && bitEnumContainsAll(flags.getValue(), wanted);
}

/// Whether a function may be the hardware's approximation.
inline bool allowsApproximation(Operation *op) {
  return allows(op, arith::FastMathFlags::afn);
}

} // namespace mlir::tile

#endif // TILE_ANALYSIS_FUNCTIONS_H
