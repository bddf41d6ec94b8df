//===- MatrixCore.h - Where MFMA and WMMA keep their elements ---*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_MATRIXCORE_H
#define TILE_LIB_SIMULATOR_MATRIXCORE_H

#include "Machine.h"

namespace mlir::tile::sim {

/// For the instructions that give 16x16 sums. Lane l has row l % 16 of A, and
/// column l % 16 of B and of the sums.
class MatrixCore {
public:
  static constexpr int64_t kSide = 16;

  MatrixCore(const Machine &machine, int64_t depth, int64_t factorBytes)
      : family(machine.family), groups(machine.warpSize / kSide), depth(depth),
        factorBytes(factorBytes) {}

  /// For each lane.
  int64_t countFactors() const {
    return family == Family::Rdna3 ? depth : depth / groups;
  }
  int64_t countSums() const { return kSide / groups; }

  int64_t getK(int64_t lane, int64_t factor) const {
    if (family == Family::Rdna3)
      return factor;
    // On RDNA 4 the half-waves hold alternate runs of 8 bytes.
    int64_t run = family == Family::Rdna4 ? 8 / factorBytes : countFactors();
    return (factor / run * groups + lane / kSide) * run + factor % run;
  }

  int64_t getRow(int64_t lane, int64_t sum) const {
    return family == Family::Rdna3 ? 2 * sum + lane / kSide
                                   : lane / kSide * countSums() + sum;
  }

private:
  Family family;
  int64_t groups;
  int64_t depth;
  int64_t factorBytes;
};

} // namespace mlir::tile::sim

#endif // TILE_LIB_SIMULATOR_MATRIXCORE_H
