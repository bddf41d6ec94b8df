//===- NvidiaChips.cpp - From Ampere on -----------------------------------===//
//
// The figures are from the PTX ISA, and from the CUDA programming guide's table
// of compute capabilities.
//
//===----------------------------------------------------------------------===//

#include "Tables.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;
using namespace mlir::tile;

/// A warp's 8 rows of 16 bytes. Four lanes share a row, 4 bytes each.
static FragmentLayout getCoreMatrix(int64_t elementBits) {
  return FragmentLayout().repeat(1, 32 / elementBits).spread(1, 4).spread(0, 8);
}

/// The forms m16n8k8, m16n8k16 and m16n8k32, whose K is 32 bytes.
static MatrixInstruction makeMmaSync(SmallVector<StringRef, 2> factorTypes,
                                     SmallVector<StringRef, 2> sumTypes,
                                     int64_t factorBits) {
  FragmentLayout core = getCoreMatrix(factorBits);
  return {.name = "mma.sync",
          .factorTypes = std::move(factorTypes),
          .sumTypes = std::move(sumTypes),
          .k = 256 / factorBits,
          .stepN = 8,
          .maxN = 8,
          .atom = getCoreMatrix(16).repeat(0, 2),
          .operandA = core.repeat(0, 2).repeat(1, 2),
          .operandB = core.repeat(1, 2).project({1, 0}),
          .isAsync = false,
          .needsKMajor = false};
}

/// Four warps, each with the rows of one mma.sync.
static MatrixInstruction makeWgmma(MatrixInstruction warp) {
  MatrixInstruction group = std::move(warp);
  group.name = "wgmma";
  group.stepN = group.factorTypes.front() == "i8" ? 16 : 8;
  group.maxN = 256;
  group.atom = group.atom.spread(0, 4);
  group.operandA = group.operandA.spread(0, 4);
  group.operandB = std::nullopt;
  group.isAsync = true;
  group.needsKMajor = group.k != 16;
  return group;
}

/// A chip with cp.async, ldmatrix and mma.sync, and no more.
static Chip makePortable(StringRef name, StringRef features, int capability,
                         int64_t threadsPerSM, int64_t blocksPerSM,
                         int64_t sharedKiBPerSM, Card card) {
  constexpr int kFirstWithFloat8 = 89;
  constexpr int kFirstWithVectorAtomics = 90;
  Chip chip{
      .name = name,
      .vendor = Vendor::Nvidia,
      .features = features,
      .computeCapability = capability,
      .isPortable = true,
      .warpSize = 32,
      .maxThreadsPerBlock = 1024,
      .maxThreadsPerSM = threadsPerSM,
      .maxBlocksPerSM = blocksPerSM,
      .maxVectorBytes = 16,
      .maxParameterBytes = 4096,
      .sharedBytesPerBlock = (sharedKiBPerSM - 1) * 1024,
      .sharedBytesPerSM = sharedKiBPerSM * 1024,
      .reservedSharedBytesPerBlock = 1024,
      .registersPerSM = 65536,
      .maxRegistersPerThread = 255,
      .registerGranule = 8,
      .schedulersPerSM = 4,
      .matrixInstructions = {makeMmaSync({"f16"}, {"f32", "f16"}, 16),
                             makeMmaSync({"bf16"}, {"f32"}, 16),
                             makeMmaSync({"tf32"}, {"f32"}, 32),
                             makeMmaSync({"i8"}, {"i32"}, 8)},
      .matrixAtom = getCoreMatrix(16),
      .hasMatrixStore = false,
      .packsOperands = false,
      .prefetchesIntoRegisters = false,
      .hasSharedBarrier = false,
      .declaresShared = false,
      .hasApproximateTanh = true,
      .flushesAtomicSums = true,
      .hasVectorAtomics = capability >= kFirstWithVectorAtomics,
      .reducesIntegersInWarp = true,
      .convertsFloat8 = capability >= kFirstWithFloat8,
      .hasSystemCalls = true,
      .overlapsLaunches = false,
      .maxClusterBlocks = 1,
      .asyncCopy = AsyncCopyUnit{.minBytes = 4, .fillsByWarps = false},
      .tma = std::nullopt,
      .registerExchange = std::nullopt,
      .card = card,
  };
  if (capability >= kFirstWithFloat8) {
    chip.matrixInstructions.push_back(
        makeMmaSync({"f8E4M3FN", "f8E5M2"}, {"f32"}, 8));
    chip.matrixInstructions.back().hasShortSums = true;
  }
  return chip;
}

static Chip makeHopper() {
  // 8.4 is the first ISA with mma.sync on 8-bit floats.
  Chip chip = makePortable("sm_90a", "+ptx84", 90, 2048, 32, 228,
                           {"H100 SXM", 132, 1.755, 4096, 50, 3350, 0.8});
  chip.isPortable = false;
  auto wgmmas = llvm::map_to_vector<0>(chip.matrixInstructions, makeWgmma);
  chip.matrixInstructions.insert(chip.matrixInstructions.begin(),
                                 wgmmas.begin(), wgmmas.end());
  chip.hasMatrixStore = true;
  chip.overlapsLaunches = true;
  chip.maxClusterBlocks = 8;
  chip.tma = TmaUnit{.maxRank = 5,
                     .maxBoxSide = 256,
                     .globalAlignment = 16,
                     .maxArrivals = (1 << 20) - 1};
  chip.registerExchange =
      RegisterExchange{.groupThreads = 128, .producerRegisters = {40, 24}};
  return chip;
}

std::vector<Chip> tile::makeNvidiaChips() {
  return {makePortable("sm_80", "+ptx80", 80, 2048, 32, 164,
                       {"A100 SXM", 108, 1.41, 2048, 40, 2039}),
          makePortable("sm_86", "+ptx80", 86, 1536, 16, 100,
                       {"A10", 72, 1.695, 1024, 6, 600}),
          makePortable("sm_89", "+ptx84", 89, 1536, 24, 100,
                       {"L40S", 142, 2.52, 1024, 96, 864}),
          makeHopper(),
          // The chip's mma.sync is assumed as fast as Ampere's, cycle for
          // cycle.
          makePortable("sm_100", "+ptx86", 100, 2048, 32, 228,
                       {"B200", 148, 1.965, 2048, 126, 7700}),
          makePortable("sm_120", "+ptx87", 120, 1536, 24, 100,
                       {"RTX PRO 6000", 188, 2.617, 1024, 128, 1792})};
}
