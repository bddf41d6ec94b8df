//===- Tiling.cpp - The tile that a block computes ------------------------===//

#include "Tiling.h"

#include "Tile/Dialect/Internals.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace mlir::tile;

/// The size that is assumed for a dynamic dimension.
static constexpr int64_t kTypicalSize = 4096;
/// How many of the model's best tiles become a tuner's candidates.
static constexpr size_t kRivals = 8;
/// The best tile for each of these sizes is a candidate too, since a dynamic
/// size may be far from typical.
static constexpr std::array<int64_t, 2> kOtherSizes = {1024, 128};
/// For 256 threads, two 16-byte accesses of f16 each.
static constexpr int64_t kPointsPerBlock = 4096;

static int64_t guess(int64_t size, int64_t ifOpen = kTypicalSize) {
  return ShapedType::isDynamic(size) ? ifOpen : std::max<int64_t>(size, 1);
}

/// The least power of two that covers `size`, within the bounds.
static int64_t cover(int64_t size, int64_t least, int64_t most) {
  return std::clamp<int64_t>(llvm::PowerOf2Ceil(guess(size)), least, most);
}

static int64_t getSummedSize(Statement &core) {
  auto *loop = llvm::find(core.axisOfLoop, core.getSummedAxis());
  return core.op.getStaticLoopRanges()[loop - core.axisOfLoop.begin()];
}

bool tile::isKMajor(Statement &product, size_t factor) {
  SmallVector<int64_t> axes = product.getAxes(*product.factors[factor]);
  return llvm::find(axes, product.getSummedAxis()) >
         llvm::find(axes, product.matrixAxes[factor]);
}

static std::vector<GemmTile> rankTiles(Statement &product, int64_t ifOpen) {
  MemRefType domain = product.getDomain();
  auto sizes = llvm::map_to_vector(
      domain.getShape(), [&](int64_t size) { return guess(size, ifOpen); });
  auto [rows, columns] = product.matrixAxes;
  std::string factorType = llvm::to_string(product.factorType);
  return rankGemmTiles(
      getChip(product.op),
      {.m = sizes[rows],
       .n = sizes[columns],
       .k = guess(getSummedSize(product)),
       .batches = llvm::product_of(sizes, 1.0) / sizes[rows] / sizes[columns],
       .factorType = factorType,
       .factorBits = product.factorType.getIntOrFloatBitWidth(),
       .resultBits = getElementBits(domain),
       .isKMajor = isKMajor(product, 0) && isKMajor(product, 1)});
}

static Tiling tileProduct(Statement &product) {
  std::vector<GemmTile> tiles = rankTiles(product, kTypicalSize);
  tiles.resize(std::min(tiles.size(), kRivals));
  for (int64_t size : kOtherSizes)
    tiles.push_back(rankTiles(product, size).front());
  const GemmTile &best = tiles.front();
  return {.axes = {product.matrixAxes[0], product.matrixAxes[1]},
          .extents = {best.m, best.n},
          .rivals = tiles,
          .threads = best.threads,
          .step = best.k,
          .stages = best.stages};
}

/// The last `count` axes that may have several points, and at least one axis.
static SmallVector<int64_t, 2> getLastAxes(MemRefType domain, size_t count) {
  SmallVector<int64_t, 2> axes;
  for (int64_t axis : llvm::reverse(llvm::seq(domain.getRank())))
    if (axes.size() < count && domain.getDimSize(axis) != 1)
      axes.insert(axes.begin(), axis);
  if (axes.empty())
    axes.push_back(domain.getRank() - 1);
  return axes;
}

/// Whether `axis` is innermost in every operand that has it and another.
static bool isInnermost(Statement &statement, int64_t axis) {
  return llvm::all_of(statement.op->getOpOperands(), [&](OpOperand &operand) {
    SmallVector<int64_t> axes = statement.getAxes(operand);
    llvm::erase(axes, Statement::kNoAxis);
    return !llvm::is_contained(axes, axis) || axes.back() == axis;
  });
}

static Tiling tileReduction(Statement &reduction) {
  MemRefType domain = reduction.getDomain();
  Tiling tiling{getLastAxes(domain, 1), {}, {}};
  tiling.sumsAlongRows = isInnermost(reduction, reduction.getSummedAxis());
  tiling.step =
      cover(getSummedSize(reduction), 1, tiling.sumsAlongRows ? 2048 : 64);
  tiling.extents = {cover(domain.getDimSize(tiling.axes[0]), 1,
                          kPointsPerBlock / tiling.step)};
  return tiling;
}

static Tiling tileElementwise(Group &group) {
  MemRefType domain = group.statements.front().getDomain();
  Tiling tiling{getLastAxes(domain, 2), {}, {}};
  // A transposed operand wants runs along both axes.
  bool isPlain = llvm::all_of(group.statements, [&](Statement &each) {
    return isInnermost(each, tiling.axes.back());
  });
  int64_t widest = isPlain ? 1024 : 64;
  int64_t width = cover(domain.getDimSize(tiling.axes.back()), 1,
                        tiling.axes.size() == 1 ? kPointsPerBlock : widest);
  if (tiling.axes.size() == 2)
    tiling.extents.push_back(
        cover(domain.getDimSize(tiling.axes[0]), 1, kPointsPerBlock / width));
  tiling.extents.push_back(width);
  return tiling;
}

Tiling tile::chooseTiling(Group &group) {
  Statement *core = group.findCore();
  if (!core)
    return tileElementwise(group);
  return core->kind == Statement::Kind::Product ? tileProduct(*core)
                                                : tileReduction(*core);
}
