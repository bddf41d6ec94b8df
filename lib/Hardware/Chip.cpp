//===- Chip.cpp - What each chip has and allows ---------------------------===//

#include "Tile/Hardware/Chip.h"

#include "Tables.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace mlir::tile;

int64_t Chip::getRegisterBudget(int64_t threadsPerBlock,
                                int64_t blocksPerSM) const {
  int64_t warps =
      blocksPerSM * llvm::divideCeilSigned(threadsPerBlock, warpSize);
  int64_t busiest = llvm::divideCeilSigned(warps, schedulersPerSM);
  int64_t share = registersPerSM / (schedulersPerSM * busiest * warpSize);
  return std::min(share - share % registerGranule, maxRegistersPerThread);
}

const MatrixInstruction *Chip::findMatrixInstruction(StringRef mnemonic,
                                                     StringRef factorType,
                                                     StringRef sumType) const {
  for (const MatrixInstruction &instruction : matrixInstructions)
    if (instruction.name == mnemonic &&
        llvm::is_contained(instruction.factorTypes, factorType) &&
        llvm::is_contained(instruction.sumTypes, sumType))
      return &instruction;
  return nullptr;
}

ArrayRef<Chip> tile::getChips() {
  static const std::vector<Chip> chips = [] {
    std::vector<Chip> all = makeNvidiaChips();
    llvm::append_range(all, makeAmdChips());
    return all;
  }();
  return chips;
}

const Chip &tile::getDefaultChip() { return *findChip("sm_90a"); }

const Chip *tile::findChipFor(int computeCapability,
                              int64_t sharedBytesPerBlock) {
  for (const Chip &chip : llvm::reverse(getChips()))
    if (chip.runsOn(computeCapability) &&
        chip.sharedBytesPerBlock <= sharedBytesPerBlock)
      return &chip;
  return nullptr;
}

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
