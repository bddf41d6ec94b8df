//===- RoundingMeter.h - How far two candidates may differ ------*- C++ -*-===//

#ifndef TILE_LIB_TUNING_ROUNDINGMETER_H
#define TILE_LIB_TUNING_ROUNDINGMETER_H

#include "Tile/Analysis/Counts.h"
#include "Tile/Analysis/Gemms.h"
#include "Tile/Execution/Rounding.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

#include <cmath>

namespace mlir::tile {

/// Two candidates may round in other places, as attention does when it rescales
/// once for each block of keys. So no sum is known to be exact, and the bound
/// comes from the program alone.
class RoundingMeter {
public:
  RoundingMeter(const Rounding &source, Counts &counts)
      : epsilon(source.epsilon), counts(counts) {}

  void add(LaunchOp launch) {
    double products = 0;
    launch.getBody()->walk([&](Operation *op) {
      double runs = counts.getRuns(op);
      if (auto gemm = dyn_cast<GemmOp>(op);
          gemm && !gemm.getSumType().isInteger()) {
        SumPrecision precision = SumPrecision::of(gemm);
        addSum(products += runs * gemm.getK(), kF32Bits);
        addSum(std::min<double>(products, precision.maxTerms), precision.bits);
        epsilon = std::max(epsilon, gemm.getTf32() ? kEpsilonOfTf32 : 0);
      } else if (isa<ReduceOp, WarpReduceOp>(op)) {
        auto source = cast<ShapedType>(op->getOperand(0).getType());
        addSum(runs * llvm::max_element(source.getShape())[0], kF32Bits);
      } else if (auto atomic = dyn_cast<AtomicOp>(op)) {
        addAtomic(atomic, launch);
      } else if (isa<arith::AddFOp>(op)) {
        addSum(runs, kF32Bits);
      }
    });
  }

  Rounding get() const {
    Rounding rounding;
    rounding.isExact = false;
    rounding.epsilon =
        std::min(kRoundings * epsilon, epsilon + kMostBeyondOne) + ofSums;
    rounding.spread = epsilon + ofSums;
    return rounding;
  }

private:
  static constexpr int64_t kF32Bits = 24;
  /// Of the narrowest type, on each of the two sides.
  static constexpr double kRoundings = 4;
  /// That many steps of an 8-bit float would let any result pass.
  static constexpr double kMostBeyondOne = 0x1p-4;
  /// Tensor cores truncate, so errors of f32 do not cancel as others do.
  static constexpr double kBiasOfF32 = 16;

  void addSum(double terms, int64_t bits) {
    ofSums = std::max({ofSums, getNarrowSumError(terms, bits),
                       kBiasOfF32 * getNarrowSumError(terms, kF32Bits)});
  }

  void addAtomic(AtomicOp atomic, LaunchOp launch) {
    auto type = dyn_cast<FloatType>(atomic.getType());
    if (!type || atomic.getCombiner() != Combiner::Add)
      return;
    double terms = counts.getPoints(atomic);
    if (isa<MemRefType>(atomic.getArray().getType()))
      terms *=
          counts.countBlocks(launch) /
          std::max(llvm::product_of(counts.getSizes(atomic.getArray()), 1.0),
                   1.0);
    addSum(terms, type.getFPMantissaWidth());
  }

  double epsilon;
  double ofSums = 0;
  Counts &counts;
};

} // namespace mlir::tile

#endif // TILE_LIB_TUNING_ROUNDINGMETER_H
