//===- Chip.h - What each chip has and allows -------------------*- C++ -*-===//
//
// Passes ask these tables, never a chip's name.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_HARDWARE_CHIP_H
#define TILE_HARDWARE_CHIP_H

#include "Tile/Layout/FragmentLayout.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace mlir::tile {

/// A family of tensor-core instructions that differ only in their width.
struct MatrixInstruction {
  StringRef name;
  /// The operand types, as MLIR spells them.
  SmallVector<StringRef, 2> operandTypes;
  int64_t k;
  /// The widths are the multiples of the atom's, up to this.
  int64_t maxN;
  /// The accumulator of the narrowest instruction. Its threads are the group
  /// that issues one instruction together.
  FragmentLayout atom;
  /// Whether it runs on while its threads do other work.
  bool isAsync;

  int64_t getM() const { return atom.getSpan(0); }
  int64_t getMinN() const { return atom.getSpan(1); }
  int64_t getThreadCount() const { return atom.getThreadCount(); }
};

/// The limits of the tensor memory accelerator.
struct TmaUnit {
  int64_t maxRank;
  int64_t maxBoxSide;
  /// Of the tensor's address and strides, and of a box's first column and row.
  int64_t globalAlignment;
};

/// The limits on moving registers between the roles of a block.
struct RegisterExchange {
  /// Threads that must make the same request together.
  int64_t groupThreads;
  /// What a role that only issues copies keeps, most comfortable first.
  SmallVector<int64_t, 2> producerRegisters;
};

struct Chip {
  StringRef name;
  /// The LLVM feature that selects the oldest ISA version with all we emit.
  StringRef isaFeature;
  /// Ten times the major compute capability plus the minor.
  int computeCapability;

  int64_t warpSize;
  int64_t maxThreadsPerBlock;
  int64_t maxThreadsPerSM;
  /// The widest load or store of one thread, in bytes.
  int64_t maxVectorBytes;
  int64_t maxParameterBytes;

  int64_t sharedBytesPerBlock;
  int64_t sharedBytesPerSM;
  /// What the driver takes of the latter for each resident block.
  int64_t reservedSharedBytesPerBlock;

  int64_t registersPerSM;
  int64_t maxRegistersPerThread;
  int64_t registerGranule;
  /// Warps are dealt to this many schedulers, each with its own registers.
  int64_t schedulersPerSM;

  /// Fastest first.
  SmallVector<MatrixInstruction, 1> matrixInstructions;
  /// The piece of 16-bit elements that a warp stores with one instruction.
  std::optional<FragmentLayout> matrixStoreAtom;
  std::optional<TmaUnit> tma;
  std::optional<RegisterExchange> registerExchange;

  /// The most registers that a thread can start with.
  int64_t getRegisterBudget(int64_t threadsPerBlock, int64_t blocksPerSM) const;
  const MatrixInstruction *findMatrixInstruction(StringRef mnemonic) const;
};

ArrayRef<Chip> getChips();
/// The chip that is compiled for when none is named.
const Chip &getDefaultChip();
/// Looks a chip up by name, in any letter case. Null if there is none.
const Chip *findChip(StringRef name);
/// A message for a failed lookup that lists the known names.
std::string describeUnknownChip(StringRef name);

} // namespace mlir::tile

#endif // TILE_HARDWARE_CHIP_H
