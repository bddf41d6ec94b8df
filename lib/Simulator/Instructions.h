//===- Instructions.h - What converted kernels call -------------*- C++ -*-===//
//
// Each function stands for the PTX or AMDGCN instruction of its name.
// convert-gpu-to-simulator widens every integer to 64 bits, and passes shared
// addresses as integers.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_SIMULATOR_INSTRUCTIONS_H
#define TILE_LIB_SIMULATOR_INSTRUCTIONS_H

#include "Tile/Simulator/Simulation.h"

#include <cstdint>

namespace mlir::tile::sim {

// Threads.cpp
/// Every thread's first call. `minBlocks` is 0 if the kernel does not say.
void start(Site site, int64_t dynamicSharedStart, int64_t maxThreads,
           int64_t minBlocks);
int64_t threadId(Site site);
int64_t blockId(Site site, int64_t dim);
enum class Shuffle : uint8_t { Butterfly, Up, Down, Index };
int64_t shuffle(Site site, int64_t mode, int64_t mask, int64_t value,
                int64_t lane, int64_t clamp);
int64_t ballot(Site site, int64_t mask, int64_t condition);
int64_t match(Site site, int64_t mask, int64_t value);
enum class Redux : uint8_t { Add, And, Or, Xor, Min, Max, Umin, Umax };
int64_t redux(Site site, int64_t kind, int64_t mask, int64_t value);
int64_t elect(Site site);
void syncWarp(Site site, int64_t mask);
/// No `threads` mean the whole block.
void barrier(Site site, int64_t name, int64_t threads, int64_t waits);
void setMaxRegisters(Site site, int64_t count, int64_t isIncrease);

/// Ends the run if its caller has been interrupted.
void poll(Site site);
/// `atom.add.f32` in global memory, after `accessGlobal`. It takes and gives
/// bits.
int64_t addInGlobal(Site site, float *element, int64_t bits);
void checkAssumption(Site site, int64_t holds);
void checkDivision(Site site, int64_t isUndefined);
void print(Site site, const char *format, const int64_t *words);
void failAssertion(Site site, const char *text);

// Approximations.cpp. They take and give the bits of an f32.
int64_t approximateExp2(Site site, int64_t bits);
int64_t approximateLog2(Site site, int64_t bits);
int64_t approximateRsqrt(Site site, int64_t bits);
int64_t approximateTanh(Site site, int64_t bits);
int64_t approximateSin(Site site, int64_t bits);
int64_t approximateCos(Site site, int64_t bits);

// Conversions.cpp. They take and give bits.
/// `cvt.rn.satfinite.e4m3x2.f32`, or the same for e5m2.
int64_t narrowPair(Site site, int64_t upper, int64_t lower, int64_t isE5M2);
/// `cvt.rn.f16x2.e4m3x2`, or the same for e5m2.
int64_t widenPair(Site site, int64_t bytes, int64_t isE5M2);

// AsyncCopies.cpp
void copyAsync(Site site, int64_t to, uintptr_t from, int64_t bytes,
               int64_t sourceBytes);
void copyCommit(Site site);
void copyWait(Site site, int64_t pending);

// Grids.cpp
int64_t blockCount(Site site, int64_t dim);
int64_t clusterRank(Site site);
int64_t clusterSize(Site site);
int64_t mapShared(Site site, int64_t address, int64_t rank);
void clusterArrive(Site site, int64_t isRelaxed);
void clusterWait(Site site);
/// Every thread's last call.
void leaveCluster();
void awaitLaunch(Site site);

// Memory.cpp
void *accessShared(Site site, int64_t address, int64_t bytes, int64_t alignment,
                   int64_t mode);
/// An access of no bytes is one of a constant.
void *accessGlobal(Site site, void *address, int64_t bytes, int64_t alignment,
                   int64_t mode);
void trustAddresses(Site site);
void fenceProxy(Site site, int64_t coversShared, int64_t coversGlobal);

// Matrices.cpp
void moveMatrices(Site site, int64_t address, uint32_t *registers,
                  int64_t count, int64_t transpose, int64_t isStore);

// MatrixCore.cpp
/// A 16x16 MFMA or WMMA, which adds to `sum`.
void multiplyInMatrixCore(Site site, const std::byte *a, const std::byte *b,
                          uint32_t *sum, int64_t k, int64_t factor);

// Mbarriers.cpp
void mbarrierInit(Site site, int64_t address, int64_t count);
void fenceMbarrierInit(Site site);
void mbarrierArrive(Site site, int64_t address, int64_t count,
                    int64_t expectedBytes);
void mbarrierExpect(Site site, int64_t address, int64_t bytes);
void mbarrierWait(Site site, int64_t address, int64_t parity);

// TensorCore.cpp
/// The registers are four of A, two of B, and then the accumulator's.
void mmaSync(Site site, uint32_t *registers, int64_t factor, int64_t sum);

// Tma.cpp
/// `blocks` has a bit for each that it is sent to. -1 means the thread's own.
void tmaLoad(Site site, const void *map, int64_t address,
             const int64_t *coordinates, int64_t rank, int64_t mbarrier,
             int64_t blocks);
void tmaStore(Site site, const void *map, int64_t address,
              const int64_t *coordinates, int64_t rank, int64_t adds);
void bulkCommit(Site site);
void bulkWait(Site site, int64_t pending, int64_t onlyReads);

// Waves.cpp
int64_t moveByDpp(Site site, int64_t value, int64_t control);
int64_t swizzleLanes(Site site, int64_t value, int64_t pattern);
int64_t permuteBackward(Site site, int64_t address, int64_t value);
void loadToLds(Site site, int64_t to, uintptr_t from, int64_t bytes,
               int64_t sourceBytes);

// Wgmma.cpp
void wgmmaFence(Site site);
/// A is in shared memory if it has no registers.
void wgmma(Site site, uint32_t *registers, uint32_t *registersOfA,
           uint64_t descriptorA, uint64_t descriptorB, int64_t n,
           int64_t factor, int64_t sum, int64_t transposeA, int64_t transposeB,
           int64_t scaleD);
void wgmmaCommit(Site site);
void wgmmaWait(Site site, int64_t pending);
/// The register at this address is an accumulator of the wgmmas just issued.
void claimRegister(Site site, const void *address);
/// An ordinary instruction reads or writes a register that wgmmas use too.
void touchRegister(Site site, const void *address);

} // namespace mlir::tile::sim

#endif // TILE_LIB_SIMULATOR_INSTRUCTIONS_H
