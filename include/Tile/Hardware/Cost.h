//===- Cost.h - How long a launch takes -------------------------*- C++ -*-===//
//
// A launch is reduced to what one block does. Shared memory, registers and
// threads decide how many blocks an SM holds, and so how many *waves* the grid
// takes; the last may leave SMs idle. A wave lasts as long as its busiest
// resource needs: the tensor cores, shared memory, the L2 cache, memory, or the
// latency of the loads that are in flight. Resources that come close to the
// busiest add a little, since none overlaps the others perfectly.
//
// The model serves to rank. docs/tuning.md says how far it has been checked.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_HARDWARE_COST_H
#define TILE_HARDWARE_COST_H

#include "Tile/Hardware/Split.h"

namespace mlir::tile {

/// One gemm of a block.
struct Product {
  int64_t m, n, k;
  int64_t factorBits;
  /// Null for scalar multiply-add, which ignores `split`.
  const MatrixInstruction *instruction;
  Split split;
  bool hasAInRegisters = false;
};

class Work {
public:
  explicit Work(const Chip &chip) : chip(chip) {}

  void add(const Product &product, double count);
  /// Adds prefetched loads of `bytes` in all. Those of `prefetchDistance`
  /// iterations are in flight while the block works. Streams run side by side.
  void addStream(double iterations, double bytes, int64_t prefetchDistance);

  int64_t getRegistersNeeded() const { return registers + operandRegisters; }
  /// The most registers that a thread can have, with `blocksPerSM` resident.
  int64_t getRegisterLimit(int64_t blocksPerSM = 1) const;
  /// How many blocks run at once.
  int64_t getWaveSize() const;
  double estimateSeconds() const;

  double blocks = 0;
  /// The bytes of all the tensors that are read, and the part of them that the
  /// first wave reads.
  double inputBytes = 0;
  double waveBytes = 0;

  // The remaining fields describe one block.

  /// Not counting the producer warp.
  int64_t threads = 0;
  bool hasProducer = false;
  int64_t registers = kScratchRegisters;
  int64_t sharedBytes = 0;

  /// Summed over the threads.
  double scalarOps = 0;
  double loadedBytes = 0;
  double storedBytes = 0;
  /// Round trips to memory during which the block can do nothing else.
  double waits = 0;
  /// Block-wide barriers, and waits on a ring.
  double barriers = 0;

private:
  double estimateWaveCycles(double size) const;

  const Chip &chip;
  double matrixCycles = 0;
  double operandBytes = 0;
  double streamCycles = 0;
  int64_t operandRegisters = 0;
  int64_t widestSums = 0;
};

} // namespace mlir::tile

#endif // TILE_HARDWARE_COST_H
