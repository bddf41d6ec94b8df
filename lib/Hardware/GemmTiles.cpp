//===- GemmTiles.cpp - The tiles that suit a GEMM -------------------------===//

#include "Tile/Hardware/GemmTiles.h"

#include "llvm/Support/MathExtras.h"

#include <array>
#include <cmath>

using namespace mlir;
using namespace mlir::tile;

static constexpr std::array<int64_t, 6> kExtents = {16, 32, 64, 128, 192, 256};
static constexpr std::array<int64_t, 3> kStepBytes = {64, 128, 256};
static constexpr std::array<int64_t, 4> kWarps = {2, 4, 8, 12};
static constexpr std::array<int64_t, 6> kStages = {2, 3, 4, 5, 6, 8};
static constexpr std::array<int64_t, 3> kPanels = {0, 8, 16};
/// More stages or block swizzling must gain this much, which is about what can
/// be measured.
static constexpr double kLeastGain = 1.005;
/// The mbarriers, padded to the alignment of the tiles.
static constexpr int64_t kBarrierBytes = 1024;

static double countTiles(int64_t size, int64_t extent) {
  return static_cast<double>(llvm::divideCeilSigned(size, extent));
}

/// The tile's product, with the instruction that the compiler would choose.
/// Nothing if the chip has instructions for the type, but none fits the tile.
static std::optional<Product> findProduct(const Chip &chip,
                                          const GemmProblem &problem,
                                          const GemmTile &tile) {
  Product product{tile.m, tile.n, tile.k, problem.factorBits, nullptr, {}};
  bool hasInstruction = false;
  for (const MatrixInstruction &each : chip.matrixInstructions) {
    if (!llvm::is_contained(each.factorTypes, problem.factorType))
      continue;
    hasInstruction = true;
    if (each.needsKMajor && !problem.isKMajor)
      continue;
    SmallVector<Split> splits;
    if (tile.k % each.k == 0 && tile.threads % each.getThreadCount() == 0)
      splits = listSplits(chip, each, tile.m, tile.n, tile.threads);
    // Only a problem that cannot fill wgmma's rows may gain from mma.sync.
    if (splits.empty() && each.isAsync && problem.m >= each.getM())
      return std::nullopt;
    if (splits.empty())
      continue;
    product.instruction = &each;
    product.split = findLeastReading(splits, each, tile.m, tile.n);
    return product;
  }
  return hasInstruction ? std::nullopt : std::optional(product);
}

/// False if warps repeat each other's work.
static bool findWarpTile(const Chip &chip, const Product &product,
                         GemmTile &tile) {
  int64_t warps = tile.threads / chip.warpSize;
  int64_t columns = product.instruction ? product.split.columns : 1;
  tile.warpM = tile.m / (warps / columns);
  tile.warpN = tile.n / columns;
  return product.instruction
             ? product.split.copies == 1
             : tile.m * tile.n % tile.threads == 0 && tile.m % warps == 0;
}

static void addPipeline(const Chip &chip, const GemmProblem &problem,
                        const GemmTile &tile, Work &work) {
  double iterations = countTiles(problem.k, tile.k);
  int64_t stageBytes = (tile.m + tile.n) * tile.k * problem.factorBits / 8;
  int64_t slots =
      chip.prefetchesIntoRegisters ? 1 : std::max<int64_t>(tile.stages, 1);
  work.sharedBytes = slots * stageBytes;
  if (tile.stages < 2)
    work.waits = iterations;
  else
    work.addStream(iterations, work.loadedBytes,
                   std::max<int64_t>(slots - 1, 1));
  if (chip.prefetchesIntoRegisters && tile.stages >= 2)
    work.registers += stageBytes / (4 * tile.threads);

  work.hasProducer = chip.tma && tile.stages > 0;
  work.barriers = iterations * (slots == 1 && !work.hasProducer ? 2 : 1);
  // The epilogue reuses the pipeline's shared memory, if the result fits.
  int64_t barriers = chip.tma ? kBarrierBytes : 0;
  int64_t staged = tile.m * tile.n * problem.resultBits / 8;
  if (chip.matrixAtom && staged + barriers <= chip.sharedBytesPerBlock)
    work.sharedBytes = std::max(work.sharedBytes, staged);
  work.sharedBytes += barriers;
}

static void addReuse(const GemmProblem &problem, const GemmTile &tile,
                     Work &work) {
  double rows = countTiles(problem.m, tile.m);
  double columns = countTiles(problem.n, tile.n);
  work.blocks = problem.batches * rows * columns;
  double m = std::min(tile.m, problem.m);
  double n = std::min(tile.n, problem.n);
  double lineBytes = 1.0 * problem.k * problem.factorBits / 8;
  work.inputBytes = problem.batches * lineBytes * (1.0 * problem.m + problem.n);

  // A wave fills panels one after another, each column by column.
  auto wave = static_cast<double>(work.getWaveSize());
  double matrices = std::max(wave / (rows * columns), 1.0);
  double panel = std::clamp<double>(tile.panel, 1, rows);
  double waveRows = std::min(rows, panel * std::ceil(wave / (panel * columns)));
  double waveColumns = std::min(columns, std::ceil(wave / panel));
  work.waveBytes = matrices * lineBytes * (waveRows * m + waveColumns * n);
}

std::optional<GemmTile>
tile::assess(const Chip &chip, const GemmProblem &problem, GemmTile tile) {
  std::optional<Product> product = findProduct(chip, problem, tile);
  if (!product || !findWarpTile(chip, *product, tile))
    return std::nullopt;
  Work work(chip);
  work.threads = tile.threads;
  work.registers += tile.m * tile.n / tile.threads;
  work.add(*product, countTiles(problem.k, tile.k));
  // Clearing, converting and storing each sum.
  work.scalarOps += 3.0 * tile.m * tile.n;
  // What lies past an edge is not moved.
  double m = std::min(tile.m, problem.m);
  double n = std::min(tile.n, problem.n);
  work.loadedBytes = (m + n) * problem.k * problem.factorBits / 8;
  work.storedBytes = m * n * problem.resultBits / 8;
  addPipeline(chip, problem, tile, work);
  if (work.sharedBytes > chip.sharedBytesPerBlock ||
      work.getRegistersNeeded() > work.getRegisterLimit())
    return std::nullopt;
  addReuse(problem, tile, work);
  tile.seconds = work.estimateSeconds();
  return tile;
}

static std::optional<GemmTile>
chooseSchedule(const Chip &chip, const GemmProblem &problem, GemmTile tile) {
  std::optional<GemmTile> best;
  for (int64_t stages : kStages)
    for (int64_t panel : kPanels) {
      if (best && stages > countTiles(problem.k, tile.k))
        continue;
      tile.stages = stages;
      tile.panel = panel;
      std::optional<GemmTile> next = assess(chip, problem, tile);
      if (next && (!best || next->seconds * kLeastGain < best->seconds))
        best = next;
    }
  return best;
}

std::vector<GemmTile> tile::rankGemmTiles(const Chip &chip,
                                          const GemmProblem &problem) {
  std::vector<GemmTile> tiles;
  for (int64_t m : kExtents)
    for (int64_t n : kExtents)
      for (int64_t bytes : kStepBytes)
        for (int64_t warps : kWarps)
          if (std::optional<GemmTile> tile =
                  chooseSchedule(chip, problem,
                                 {m, n, 8 * bytes / problem.factorBits, 0,
                                  warps * chip.warpSize}))
            tiles.push_back(*tile);
  llvm::sort(tiles, [](const GemmTile &lhs, const GemmTile &rhs) {
    return std::tie(lhs.seconds, lhs.m, lhs.n, lhs.k, lhs.threads) <
           std::tie(rhs.seconds, rhs.m, rhs.n, rhs.k, rhs.threads);
  });
  return tiles;
}
