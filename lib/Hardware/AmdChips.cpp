//===- AmdChips.cpp - CDNA 2 to 4, and RDNA 3 and 4 -----------------------===//
//
// The figures are from AMD's instruction set guides. Two liberties are taken
// with their matrix instructions, so that an accumulator is also a valid A:
//
// - Each computes its product transposed, with a gemm's B as its first operand.
//   A lane then holds neighbours in a row, not in a column.
// - A sum takes its terms in any order, so a lane may give any positions along
//   K, as long as it gives the same of both operands.
//
//===----------------------------------------------------------------------===//

#include "Tables.h"

using namespace mlir;
using namespace mlir::tile;

using Types = SmallVector<StringRef, 2>;
using Instructions = std::vector<MatrixInstruction>;

static constexpr int64_t kSide = kAmdMatrixSide;

/// 16 rows, one for each lane. Every further 16 lanes hold the next `run`
/// columns.
static FragmentLayout makeRows(int64_t waveSize, int64_t run, int64_t columns) {
  FragmentLayout rows = FragmentLayout().repeat(1, run).spread(0, kSide).spread(
      1, waveSize / kSide);
  return rows.repeat(1, columns / rows.getSpan(1));
}

/// An f16 accumulator is converted to f32 and back around each gemm.
static Types getSumTypes(StringRef factor) {
  if (factor == "i8")
    return {"i32"};
  return factor == "f16" ? Types{"f32", "f16"} : Types{"f32"};
}

/// `run` is the number of neighbours that a lane holds of the accumulator.
static MatrixInstruction makeInstruction(StringRef name, const Types &factors,
                                         int64_t k, int64_t waveSize,
                                         int64_t run) {
  FragmentLayout operand =
      makeRows(waveSize, std::min(run, k * kSide / waveSize), k);
  return {.name = name,
          .factorTypes = factors,
          .sumTypes = getSumTypes(factors.front()),
          .k = k,
          .stepN = kSide,
          .maxN = kSide,
          .atom = makeRows(waveSize, run, kSide),
          .operandA = operand,
          .operandB = operand.project({1, 0}),
          .isAsync = false,
          .needsKMajor = false};
}

static MatrixInstruction makeMfma(const Types &factors, int64_t k,
                                  StringRef name = "mfma") {
  return makeInstruction(name, factors, k, /*waveSize=*/64, /*run=*/4);
}

/// RDNA 3's half-waves hold the even and the odd rows of the result. They get
/// runs of four instead, because lane n supplies the column of B that
/// `operandB` names, not the n-th.
static MatrixInstruction makeRdna3Wmma(const Types &factors) {
  MatrixInstruction wmma =
      makeInstruction("wmma", factors, kSide, /*waveSize=*/32, /*run=*/4);
  wmma.operandB = FragmentLayout(wmma.operandB->getRegisters(),
                                 {{2, 1, 4}, {4, 1, 1}, {2, 1, 8}, {2, 0, 4}});
  wmma.repeatsOperands = true;
  return wmma;
}

static MatrixInstruction makeRdna4Wmma(const Types &factors) {
  return makeInstruction("wmma", factors, kSide, /*waveSize=*/32, /*run=*/8);
}

/// An "SM" is a compute unit, with four SIMDs. Half of a thread's registers are
/// accumulation registers.
static Chip makeCdna(StringRef name, int64_t ldsKiB, Card card,
                     Instructions instructions) {
  return {.name = name,
          .vendor = Vendor::Amd,
          .features = "+wavefrontsize64",
          .computeCapability = 0,
          .isPortable = false,
          .warpSize = 64,
          .maxThreadsPerBlock = 1024,
          .maxThreadsPerSM = 2048,
          .maxBlocksPerSM = 32,
          .maxVectorBytes = 16,
          .maxParameterBytes = 4096,
          .sharedBytesPerBlock = ldsKiB * 1024,
          .sharedBytesPerSM = ldsKiB * 1024,
          .reservedSharedBytesPerBlock = 0,
          .registersPerSM = int64_t{4} * 64 * 512,
          .maxRegistersPerThread = 512,
          .registerGranule = 8,
          .schedulersPerSM = 4,
          .matrixInstructions = std::move(instructions),
          .matrixAtom = std::nullopt,
          .hasMatrixStore = false,
          .packsOperands = true,
          .prefetchesIntoRegisters = true,
          .hasSharedBarrier = true,
          .declaresShared = true,
          .hasApproximateTanh = false,
          .flushesAtomicSums = false,
          .hasVectorAtomics = false,
          .reducesIntegersInWarp = false,
          .convertsFloat8 = false,
          .hasSystemCalls = false,
          .overlapsLaunches = false,
          .maxClusterBlocks = 1,
          .asyncCopy = std::nullopt,
          .tma = std::nullopt,
          .registerExchange = std::nullopt,
          .card = card};
}

/// An "SM" is a work-group processor, with four SIMDs.
static Chip makeRdna(StringRef name, Card card, Instructions instructions) {
  Chip chip = makeCdna(name, 64, card, std::move(instructions));
  chip.features = "+wavefrontsize32";
  chip.warpSize = 32;
  chip.sharedBytesPerSM = int64_t{128} * 1024;
  chip.registersPerSM = int64_t{4} * 32 * 1536;
  chip.maxRegistersPerThread = 256;
  chip.registerGranule = 24;
  return chip;
}

static Chip makeCdna4() {
  Chip chip = makeCdna("gfx950", 160, {"MI355X", 256, 2.4, 4096, 256, 8000},
                       {makeMfma({"f16"}, 32), makeMfma({"bf16"}, 32),
                        makeMfma({"i8"}, 64), makeMfma({"f32", "tf32"}, 4),
                        makeMfma({"f8E4M3FN", "f8E5M2"}, 32),
                        makeMfma({"f16"}, 16, "mfma.short"),
                        makeMfma({"bf16"}, 16, "mfma.short"),
                        makeMfma({"i8"}, 32, "mfma.short")});
  // Earlier chips load only 4 bytes a lane to LDS, which does not pay.
  chip.asyncCopy = AsyncCopyUnit{.minBytes = 16, .fillsByWarps = true};
  return chip;
}

std::vector<Chip> tile::makeAmdChips() {
  return {
      makeCdna("gfx90a", 64, {"MI210", 104, 1.7, 1024, 8, 1638},
               {makeMfma({"f16"}, 16), makeMfma({"bf16"}, 16),
                makeMfma({"i8"}, 16), makeMfma({"f32", "tf32"}, 4)}),
      makeCdna("gfx942", 64, {"MI300X", 304, 2.1, 2048, 256, 5300},
               {makeMfma({"f16"}, 16), makeMfma({"bf16"}, 16),
                makeMfma({"i8"}, 32), makeMfma({"f32"}, 4),
                makeMfma({"tf32"}, 8),
                makeMfma({"f8E4M3FNUZ", "f8E5M2FNUZ"}, 32)}),
      makeCdna4(),
      makeRdna("gfx1100", {"RX 7900 XTX", 48, 2.5, 1024, 96, 960},
               {makeRdna3Wmma({"f16"}), makeRdna3Wmma({"bf16"}),
                makeRdna3Wmma({"i8"})}),
      makeRdna("gfx1201", {"RX 9070 XT", 32, 2.97, 2048, 64, 640},
               {makeRdna4Wmma({"f16"}), makeRdna4Wmma({"bf16"}),
                makeRdna4Wmma({"i8"}), makeRdna4Wmma({"f8E4M3FN", "f8E5M2"})})};
}
