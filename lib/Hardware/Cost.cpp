//===- Cost.cpp - How long a launch takes ---------------------------------===//

#include "Tile/Hardware/Cost.h"

#include "llvm/Support/MathExtras.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tile;

// What one SM of an H100 does in a cycle. The model takes it for all chips.
static constexpr double kSharedBytesPerCycle = 128;
static constexpr double kScalarOpsPerCycle = 128;
static constexpr double kPortBytesPerCycle = 64;

// Data sheets lack these figures. They are fitted to GEMMs on an H100, and
// stand for all chips.
static constexpr double kCacheBytesPerCycleOfEachSM = 56;
static constexpr double kRoundTripCycles = 1000;
static constexpr double kBarrierCycles = 40;
static constexpr double kLaunchSeconds = 1e-6;
static constexpr double kShareOfMemoryRate = 0.9;
/// The share of the peak rate that mma.sync reaches on a chip that has wgmma.
static constexpr double kShareOfMatrixRate = 0.62;
/// A thread that lacks this many registers takes twice as long.
static constexpr double kSpillThatDoubles = 16;

/// A soft maximum: times that come close to the largest add to it.
static double overlap(std::initializer_list<double> times) {
  double cubes = 0;
  for (double time : times)
    cubes += time * time * time;
  return std::cbrt(cubes);
}

void Work::add(const Product &product, double count) {
  auto [m, n, k, bits, instruction, split, hasAInRegisters] = product;
  double flops = 2 * count * m * n * k;
  if (!instruction) {
    // A load and a multiply-add for each term.
    scalarOps += flops;
    return;
  }
  double rate = 16.0 * chip.card.flopsPerCycle / bits;
  if (instruction->isAsync != chip.matrixInstructions.front().isAsync)
    rate *= kShareOfMatrixRate;
  matrixCycles += flops * split.copies / rate;
  int64_t reads = split.countReadsOfB(*instruction, m, n);
  if (!hasAInRegisters)
    reads += split.countReadsOfA(*instruction, m, n);
  operandBytes += count * reads * k * bits / 8;
  widestSums = std::max(widestSums, split.n / instruction->getMinN() *
                                        instruction->atom.getRegisterCount());
  if (instruction->isAsync)
    return;
  // A warp holds its rows of A and columns of B for two steps along K.
  int64_t sides = (hasAInRegisters ? 0 : m / split.rows) + n / split.columns;
  int64_t depth = std::min(k, 2 * instruction->k);
  // LLVM loads repeated operands for all steps at once.
  if (instruction->repeatsOperands)
    depth = 2 * k;
  operandRegisters =
      std::max(operandRegisters, sides * depth * bits / (32 * chip.warpSize));
}

void Work::addStream(double iterations, double bytes,
                     int64_t prefetchDistance) {
  double cycles = iterations * kRoundTripCycles + bytes / kPortBytesPerCycle;
  streamCycles = std::max(streamCycles, cycles / prefetchDistance);
}

int64_t Work::getRegisterLimit(int64_t blocksPerSM) const {
  if (!hasProducer || !chip.registerExchange)
    return chip.getRegisterBudget(threads, blocksPerSM);
  // ptxas checks each instruction against the count that a thread starts with.
  int64_t group = chip.registerExchange->groupThreads;
  if (threads % group != 0 ||
      chip.getRegisterBudget(threads + group, blocksPerSM) <
          widestSums + kScratchRegisters)
    return chip.getRegisterBudget(threads + chip.warpSize, blocksPerSM);
  int64_t producer = group * chip.registerExchange->producerRegisters.back();
  int64_t share = (chip.registersPerSM / blocksPerSM - producer) / threads;
  return std::min(share - share % chip.registerGranule,
                  chip.maxRegistersPerThread);
}

int64_t Work::getWaveSize() const {
  int64_t resident = chip.countResidentBlocks(
      threads + (hasProducer ? chip.warpSize : 0), sharedBytes);
  while (resident > 1 && getRegisterLimit(resident) < getRegistersNeeded())
    --resident;
  return static_cast<int64_t>(std::min<double>(
      blocks, std::max<int64_t>(resident, 1) * chip.card.multiprocessors));
}

double Work::estimateWaveCycles(double size) const {
  const Card &card = chip.card;
  double resident = std::ceil(size / card.multiprocessors);

  double scalarCycles = scalarOps / kScalarOpsPerCycle;
  double busy = overlap(
      {matrixCycles, operandBytes / kSharedBytesPerCycle, scalarCycles});
  // A warp does one thing at a time, on one scheduler. While a block waits,
  // only other blocks can use the SM.
  double ofOneWarp = (matrixCycles + scalarCycles) * chip.schedulersPerSM *
                     chip.warpSize / threads;
  double stalls = waits * kRoundTripCycles + barriers * kBarrierCycles;
  double compute =
      std::max(std::max(busy, ofOneWarp) + stalls, resident * busy);

  double cache = loadedBytes * std::max(resident / kPortBytesPerCycle,
                                        size / card.multiprocessors /
                                            kCacheBytesPerCycleOfEachSM);
  // Inputs that fit are fetched once. Stores and the H100's two partitions
  // leave them half of the cache.
  bool isCached = 2 * inputBytes <= card.cacheMiB * 0x1p20;
  double fetched = isCached ? inputBytes / blocks : waveBytes / getWaveSize();
  double memory = size * (fetched + storedBytes) * card.gigahertz /
                  (kShareOfMemoryRate * card.memoryGBPerSecond);

  // A block's own work overlaps neither its first load nor its last store.
  double ends = 2 * kRoundTripCycles + storedBytes / kPortBytesPerCycle;
  return overlap({compute, cache, memory, streamCycles}) + ends / resident;
}

double Work::estimateSeconds() const {
  if (blocks <= 0)
    return 0;
  auto size = static_cast<double>(getWaveSize());
  double cycles = std::floor(blocks / size) * estimateWaveCycles(size);
  if (double rest = std::fmod(blocks, size); rest > 0)
    cycles += estimateWaveCycles(rest);
  // A kernel can give up half of the scratch registers before it spills.
  int64_t spilled =
      getRegistersNeeded() - kScratchRegisters / 2 - getRegisterLimit();
  cycles *= 1 + std::max<int64_t>(spilled, 0) / kSpillThatDoubles;
  return kLaunchSeconds + cycles / (chip.card.gigahertz * 1e9);
}
