//===- Chip.cpp - What each chip has and allows ---------------------------===//

#include "Tile/Hardware/Chip.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace mlir::tile;

/// From the PTX ISA and the CUDA programming guide's table for compute
/// capability 9.0.
static Chip makeHopper() {
  // Four lanes share a row of an 8x8 matrix, two neighbouring elements each.
  FragmentLayout matrix8x8 =
      FragmentLayout().repeat(1, 2).spread(1, 4).spread(0, 8);
  return {
      .name = "sm_90a",
      .isaFeature = "+ptx80",
      .computeCapability = 90,
      .warpSize = 32,
      .maxThreadsPerBlock = 1024,
      .maxThreadsPerSM = 2048,
      .maxVectorBytes = 16,
      .maxParameterBytes = 4096,
      .sharedBytesPerBlock = int64_t{227} * 1024,
      .sharedBytesPerSM = int64_t{228} * 1024,
      .reservedSharedBytesPerBlock = 1024,
      .registersPerSM = 65536,
      .maxRegistersPerThread = 255,
      .registerGranule = 8,
      .schedulersPerSM = 4,
      .matrixInstructions = {{
          .name = "wgmma",
          .operandTypes = {"f16", "bf16"},
          .k = 16,
          .maxN = 256,
          .atom = matrix8x8.repeat(0, 2).spread(0, 4),
          .isAsync = true,
      }},
      .matrixStoreAtom = matrix8x8,
      .tma = TmaUnit{.maxRank = 5, .maxBoxSide = 256, .globalAlignment = 16},
      .registerExchange =
          RegisterExchange{.groupThreads = 128, .producerRegisters = {40, 24}},
  };
}

int64_t Chip::getRegisterBudget(int64_t threadsPerBlock,
                                int64_t blocksPerSM) const {
  int64_t warps =
      blocksPerSM * llvm::divideCeilSigned(threadsPerBlock, warpSize);
  int64_t busiest = llvm::divideCeilSigned(warps, schedulersPerSM);
  int64_t share = registersPerSM / (schedulersPerSM * busiest * warpSize);
  return std::min(share - share % registerGranule, maxRegistersPerThread);
}

const MatrixInstruction *Chip::findMatrixInstruction(StringRef mnemonic) const {
  for (const MatrixInstruction &instruction : matrixInstructions)
    if (instruction.name == mnemonic)
      return &instruction;
  return nullptr;
}

ArrayRef<Chip> tile::getChips() {
  static const std::array chips = {makeHopper()};
  return chips;
}

const Chip &tile::getDefaultChip() { return getChips().front(); }

const Chip *tile::findChip(StringRef name) {
  for (const Chip &chip : getChips())
    if (chip.name.equals_insensitive(name))
      return &chip;
  return nullptr;
}

std::string tile::describeUnknownChip(StringRef name) {
  auto names =
      llvm::map_range(getChips(), [](const Chip &chip) { return chip.name; });
  return "unknown target '" + name.str() + "'; the known targets are " +
         llvm::join(names, ", ");
}
