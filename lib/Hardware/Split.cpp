//===- Split.cpp - Sharing an accumulator among threads -------------------===//

#include "Tile/Hardware/Split.h"

#include "Tile/Support/Assert.h"

using namespace mlir;
using namespace mlir::tile;

// An instruction that reads shared memory itself reads both operands anew each
// time. Otherwise a group loads the sides of its part once.

int64_t Split::countReadsOfA(const MatrixInstruction &instruction, int64_t m,
                             int64_t width) const {
  return copies * m * (instruction.isAsync ? width / n : columns);
}

int64_t Split::countReadsOfB(const MatrixInstruction &instruction, int64_t m,
                             int64_t width) const {
  return copies * width * (instruction.isAsync ? m / instruction.getM() : rows);
}

SmallVector<Split> tile::listSplits(const Chip &chip,
                                    const MatrixInstruction &instruction,
                                    int64_t m, int64_t n, int64_t threads) {
  // ptxas cannot spill within one instruction's accumulator.
  int64_t room = chip.getRegisterBudget(threads, 1) - kScratchRegisters;
  int64_t minN = instruction.getMinN();
  int64_t maxN = std::min(instruction.maxN,
                          room / instruction.atom.getRegisterCount() * minN);

  // Spare warps repeat the work of others, which still beats scalar code. Where
  // warpgroups would be spare, a warp-level instruction is better.
  int64_t groups = threads / instruction.getThreadCount();
  int64_t fewest = instruction.isAsync ? groups : 1;
  SmallVector<Split> splits;
  for (int64_t parts = groups; parts >= fewest && splits.empty(); --parts)
    for (int64_t rows = parts; rows >= 1 && groups % parts == 0; --rows) {
      int64_t columns = parts / rows;
      if (parts % rows != 0 || m % (rows * instruction.getM()) != 0 ||
          n % (columns * minN) != 0)
        continue;
      int64_t width = maxN;
      while (n / columns % width != 0 || !instruction.hasWidth(width))
        width -= minN;
      splits.push_back({rows, columns, groups / parts, width});
    }
  return splits;
}

Split tile::findLeastReading(ArrayRef<Split> splits,
                             const MatrixInstruction &instruction, int64_t m,
                             int64_t n) {
  TILE_ASSERT(!splits.empty(), "there is no split to choose");
  auto countReads = [&](const Split &split) {
    return split.countReadsOfA(instruction, m, n) +
           split.countReadsOfB(instruction, m, n);
  };
  return *llvm::min_element(splits, [&](const Split &lhs, const Split &rhs) {
    return countReads(lhs) < countReads(rhs);
  });
}
