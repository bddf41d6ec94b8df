//===- Numbers.h - The factors of matrix instructions -----------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_NUMBERS_H
#define TILE_LIB_SIMULATOR_NUMBERS_H

#include "Tile/Simulator/Simulation.h"

namespace mlir::tile::sim {

int64_t getBytes(Number type);
/// An 8-bit float is OCP's unless `isFnuz`.
float decode(Number type, uint32_t bits, bool isFnuz = false);
/// As NVIDIA's atomics add in global memory: subnormal terms and sums are
/// zeros.
float addFlushing(float a, float b);

} // namespace mlir::tile::sim

#endif // TILE_LIB_SIMULATOR_NUMBERS_H
