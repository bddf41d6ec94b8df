//===- Kernel.h - What the NVIDIA lowerings of one kernel share -*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_NVIDIA_KERNEL_H
#define TILE_LIB_CONVERSION_NVIDIA_KERNEL_H

#include "Tile/Conversion/Common/Slots.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::tile {

/// One mbarrier of a group.
struct Mbarrier {
  /// Waits until the phase with the i1 `parity` has ended.
  void wait(Builder &b, Value parity) const;
  void arrive(Builder &b) const;
  /// Arrives at the same mbarrier in the cluster's block `rank`.
  void arriveAt(Builder &b, Value rank) const;
  /// Arrives, and keeps the phase open until TMA has written `bytes`.
  void arriveExpecting(Builder &b, int64_t bytes) const;
  /// Like arriveExpecting, without arriving.
  void expect(Builder &b, int64_t bytes) const;

  Value group;
  Value index;
};

/// The threads that run an op: those of its role under warp specialization, and
/// otherwise the whole block.
struct Team {
  unsigned role;
  int64_t firstThread;
  int64_t threads;
};

/// Owns the prologue of a kernel.
class Kernel {
public:
  explicit Kernel(gpu::GPUFuncOp function);

  gpu::GPUFuncOp getFunction() const { return function; }
  int64_t getWarpSize() const { return getChip(function).warpSize; }
  /// The thread's warp and lane as i32. ptxas knows the warp to be uniform.
  Value getWarp() const { return warp; }
  Value getLane() const { return lane; }
  /// The warp's number in the role that `b` inserts into.
  Value emitWarpInTeam(Builder &b) const;
  Team getTeam(Operation *op) const;

  Builder &getPrologue() { return prologue; }
  Variable addVariable(TypedAttr initial) {
    return Variable::create(prologue, initial);
  }
  /// A group of mbarriers with those arrival counts. If `isShared`, each block
  /// of the cluster makes that many arrivals.
  Value addMbarriers(ArrayRef<int64_t> arrivals, bool isShared = false);
  /// Emits code that one thread runs before any thread uses an mbarrier.
  void addToSetup(function_ref<void(Builder &)> body);

  /// Emits `body` for the first warp of the team that runs `op`.
  void inFirstWarp(Builder &b, Operation *op, function_ref<void()> body) const;
  /// Emits `body` for one lane of the running warp, the same each time.
  static void inOneLane(Builder &b, function_ref<void()> body);

private:
  gpu::GPUFuncOp function;
  Builder prologue;
  Value warp;
  Value lane;
  Operation *endOfSetup = nullptr;
  /// Whether other blocks of the cluster use the block's shared memory.
  bool sharesMemory;
};

void emitSharedProxyFence(Builder &b);

/// The block's rank in its cluster, and the cluster's size, as i32.
Value emitClusterRank(Builder &b);
Value emitClusterSize(Builder &b);
/// A pointer to the i32 `address` of the block's own shared memory, or of the
/// cluster's block `rank`.
Value emitSharedPointer(Builder &b, Value address, Value rank = {});

/// The address of a tile in the shared memory window, as an i32.
Value emitSharedAddress(Builder &b, Value tile);

/// Elements that are 32 bits together, as an i32.
Value packWord(Builder &b, ValueRange elements);
/// The word of a gemm's operand that starts at `position` along M or N, and at
/// `k`, both relative to the thread's first element of the fragment.
Value readOperandWord(Builder &b, Value fragment, int kDim, int64_t position,
                      int64_t k);

void lowerBitFields(gpu::GPUFuncOp function);
void lowerFloat8Pairs(gpu::GPUFuncOp function);
void lowerSmallIntegers(gpu::GPUFuncOp function);
void lowerVotes(gpu::GPUFuncOp function);
void lowerTensorMaps(Kernel &kernel);
/// Emits the TMA instructions of `load`. They complete on `barrier`, and fill
/// the tile that starts at the index `arenaOffset`.
void emitTmaLoad(const OpBuilder &at, TmaLoadOp load, Value arenaOffset,
                 Mbarrier barrier);
/// Emits one instruction, which stores the box at the index `arenaOffset`.
void emitTmaStore(Builder &b, Value map, Value arenaOffset, ValueRange origin,
                  bool adds);
LogicalResult lowerTransfers(Kernel &kernel);
/// Lowers `tile.mbarriers`, and every op that uses them.
void lowerMbarriers(Kernel &kernel);
void lowerRings(Kernel &kernel);
void lowerGemms(Kernel &kernel);
void emitWgmmas(Kernel &kernel, GemmOp gemm);
/// Keeps arithmetic on an accumulator of wgmmas from crossing this point.
void pinAccumulator(Builder &b, Value fragment);
void emitMmaSyncs(Kernel &kernel, GemmOp gemm);
/// Stores 8x8 matrices of `type`, each from two registers of `fragment` that
/// start at one of `firstRegisters`. Each lane gives the `address` of one row.
void emitMatrixStore(Builder &b, Value address, Value fragment, Type type,
                     ArrayRef<int64_t> firstRegisters);
void lowerMatrixStores(Kernel &kernel);
LogicalResult lowerPieces(Kernel &kernel);
void lowerClusterSums(Kernel &kernel);
void lowerClusterBarriers(Kernel &kernel);

/// Whether `op` is a manual control that uses another block's shared memory.
bool reachesOtherBlocks(Operation *op);

/// Makes the blocks of a cluster that has such controls start and end together.
void keepClusterTogether(Kernel &kernel);
void lowerRemoteCopies(Kernel &kernel);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_NVIDIA_KERNEL_H
