//===- Chip.h - What each chip has and allows -------------------*- C++ -*-===//
//
// Passes ask these tables, never a chip's name.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_HARDWARE_CHIP_H
#define TILE_HARDWARE_CHIP_H

#include "Tile/Layout/FragmentLayout.h"
#include "Tile/Runtime/Vendor.h"
#include "llvm/ADT/StringRef.h"

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace mlir::tile {

/// A family of tensor-core instructions that differ only in their width.
struct MatrixInstruction {
  StringRef name;
  /// The types of the operands and of the accumulator, as MLIR spells them.
  SmallVector<StringRef, 2> factorTypes;
  SmallVector<StringRef, 2> sumTypes;
  int64_t k;
  /// The widths are the atom's, and the multiples of `stepN` up to `maxN`.
  int64_t stepN;
  int64_t maxN;
  /// The accumulator of the narrowest instruction. Its threads are the group
  /// that issues one instruction together.
  FragmentLayout atom;
  /// The operands' layouts, M x K and K x N, where registers can hold them.
  FragmentLayout operandA;
  std::optional<FragmentLayout> operandB;
  /// Whether the instruction reads shared memory itself, through descriptors,
  /// and runs on while its threads do other work.
  bool isAsync;
  /// Whether operands in shared memory must be K-major.
  bool needsKMajor;
  /// Whether each lane must be given all of K, though in `operandA` and
  /// `operandB` it holds only a part.
  bool repeatsOperands = false;
  /// Whether f32 accumulation may have reduced precision.
  bool hasShortSums = false;

  int64_t getM() const { return atom.getSpan(0); }
  int64_t getMinN() const { return atom.getSpan(1); }
  int64_t getThreadCount() const { return atom.getThreadCount(); }
  bool hasWidth(int64_t n) const {
    return n == getMinN() || (n > 0 && n % stepN == 0 && n <= maxN);
  }
};

/// M and N of each of AMD's instructions.
inline constexpr int64_t kAmdMatrixSide = 16;

/// Asynchronous copies from global to shared memory: `cp.async`, or AMD's
/// direct loads to LDS.
struct AsyncCopyUnit {
  int64_t minBytes;
  /// Whether a warp has one shared address, from which its lanes' bytes follow
  /// one another. Such copies have no groups, so a wait is for all of them.
  bool fillsByWarps;
};

/// The limits of the tensor memory accelerator (TMA).
struct TmaUnit {
  int64_t maxRank;
  int64_t maxBoxSide;
  /// The alignment in bytes of the tensor's address and strides, and of a box's
  /// first column and row.
  int64_t globalAlignment;
  /// The largest arrival count of an mbarrier.
  int64_t maxArrivals;
};

/// The limits of `setmaxnreg`, which moves registers from producers to
/// consumers under warp specialization.
struct RegisterExchange {
  /// Threads that must make the same request together.
  int64_t groupThreads;
  /// The register counts that a producer may keep, largest first.
  SmallVector<int64_t, 2> producerRegisters;
};

/// What a thread needs for addresses and temporaries, beside its fragments.
inline constexpr int64_t kScratchRegisters = 32;

/// A common card with the chip, from its data sheet. Only estimates of speed
/// depend on it.
struct Card {
  StringRef name;
  int64_t multiprocessors;
  double gigahertz;
  /// One SM's peak rate on f16, counting a multiply-add as two.
  int64_t flopsPerCycle;
  /// The size of the last-level cache.
  int64_t cacheMiB;
  double memoryGBPerSecond;
  /// The measured share of the SMs that clusters of more than two blocks can
  /// fill. A cluster lies in one GPC, and only pairs divide every GPC.
  double shareForLargeClusters = 1;
};

struct BlockLimit {
  StringRef resource;
  int64_t blocks;
};

struct Chip {
  StringRef name;
  Vendor vendor;
  /// LLVM's features: the oldest PTX ISA with all we emit, or a wave's size.
  StringRef features;
  /// Ten times the major compute capability plus the minor. 0 for AMD.
  int computeCapability;
  /// Whether later chips can run this chip's PTX.
  bool isPortable;

  int64_t warpSize;
  int64_t maxThreadsPerBlock;
  int64_t maxThreadsPerSM;
  int64_t maxBlocksPerSM;
  /// The widest load or store of one thread, in bytes.
  int64_t maxVectorBytes;
  int64_t maxParameterBytes;

  int64_t sharedBytesPerBlock;
  int64_t sharedBytesPerSM;
  /// The shared memory that the driver reserves for each resident block.
  int64_t reservedSharedBytesPerBlock;

  int64_t registersPerSM;
  int64_t maxRegistersPerThread;
  int64_t registerGranule;
  /// Warps are dealt to this many schedulers, each with its own registers.
  int64_t schedulersPerSM;

  /// Fastest first.
  std::vector<MatrixInstruction> matrixInstructions;
  /// The piece that accumulators are made of, if its rows are too short to
  /// store from registers, and whether a warp can store such pieces of 16-bit
  /// elements with one instruction.
  std::optional<FragmentLayout> matrixAtom;
  bool hasMatrixStore;
  /// Whether a gemm's operand is best stored with K innermost, because no load
  /// transposes it.
  bool packsOperands;
  /// Whether loads may be prefetched into registers, where no asynchronous copy
  /// pays.
  bool prefetchesIntoRegisters;
  /// Whether a barrier is cheaper if it leaves global memory unordered.
  bool hasSharedBarrier;
  /// Whether kernels declare their shared memory, and launches ask for none.
  bool declaresShared;
  bool hasApproximateTanh;
  /// Whether an atomic sum of f32 in global memory takes subnormals for zero.
  bool flushesAtomicSums;
  /// Whether one instruction adds a vector of floats to global memory.
  bool hasVectorAtomics;
  /// Whether one instruction, `redux.sync`, reduces an i32 over a warp.
  bool reducesIntegersInWarp;
  /// Whether `cvt` converts pairs to and from E4M3 and E5M2.
  bool convertsFloat8;
  /// Whether a kernel can print and fail assertions with no library.
  bool hasSystemCalls;
  /// Whether the chip has programmatic dependent launch: a kernel can start
  /// while the one before it is ending.
  bool overlapsLaunches;
  /// The portable cluster size, in blocks. 1 if the chip has no clusters.
  int64_t maxClusterBlocks;
  std::optional<AsyncCopyUnit> asyncCopy;
  std::optional<TmaUnit> tma;
  std::optional<RegisterExchange> registerExchange;
  Card card;

  /// Occupancy: how many such blocks each resource of an SM allows. Registers
  /// always allow one block, which spills if it must.
  std::array<BlockLimit, 4> listBlockLimits(int64_t threads,
                                            int64_t sharedBytes,
                                            int64_t registers) const;
  /// The least of those limits.
  int64_t countResidentBlocks(int64_t threads, int64_t sharedBytes,
                              int64_t registers = 0) const;
  /// The most registers that a thread can start with.
  int64_t getRegisterBudget(int64_t threadsPerBlock, int64_t blocksPerSM) const;
  const MatrixInstruction *findMatrixInstruction(StringRef mnemonic,
                                                 StringRef factorType,
                                                 StringRef sumType) const;
  /// Whether an NVIDIA GPU of that compute capability can run this chip's code.
  bool runsOn(int capability) const {
    return vendor == Vendor::Nvidia &&
           (isPortable ? capability >= computeCapability
                       : capability == computeCapability);
  }
};

/// NVIDIA's and then AMD's, oldest first.
ArrayRef<Chip> getChips();
/// The chip that is compiled for when none is named.
const Chip &getDefaultChip(Vendor vendor = Vendor::Nvidia);
/// Looks a chip up by name, in any letter case, and as the vendors' tools print
/// it: "sm_90" or "gfx942:sramecc+:xnack-". Null if there is none.
const Chip *findChip(StringRef name);
/// The chip to compile for an NVIDIA GPU: its own, or else the latest whose
/// code it can run within its shared memory. Null if there is none.
const Chip *findChipFor(int computeCapability, int64_t sharedBytesPerBlock);
/// A message for a failed lookup that lists the known names.
std::string describeUnknownChip(StringRef name);

} // namespace mlir::tile

#endif // TILE_HARDWARE_CHIP_H
