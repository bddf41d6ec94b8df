//===- BankConflicts.cpp - Shared layouts for walks down columns ----------===//

#include "BankConflicts.h"

#include "LayoutCosts.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/Integers.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Utils/Copies.h"

#include <numeric>
#include <set>

using namespace mlir;
using namespace mlir::tile;

namespace {
/// The instructions that one statement makes for a tile.
struct Walk {
  /// The element at which each of the first lanes starts.
  std::vector<Coordinates> lanes;
  double instructions;
};
} // namespace

/// `slopes[variable][dim]` is how far a variable of `layout` moves along the
/// tile.
static Walk makeWalk(Operation *op, SharedType tile,
                     const FragmentLayout &layout,
                     ArrayRef<Coordinates> slopes) {
  Coordinates alongRow(tile.getRank(), 0);
  alongRow.back() = 1;
  int64_t run = 1;
  for (const Digit &digit : layout.getRegisters())
    if (digit.stride == 1 && slopes[digit.dim] == alongRow)
      run = std::gcd(digit.extent, elementsIn(tile, SharedLayout::kChunkBytes));
  int64_t accesses = layout.getRegisterCount() / run;
  Walk walk{{}, countExecutions(op) * static_cast<double>(accesses)};

  // Memory serves a wide access for a part of the warp at a time.
  int64_t together = SharedLayout::kLineBytes /
                     std::max(bytesOf(tile, run), SharedLayout::kBankBytes);
  for (int64_t lane : llvm::seq(together)) {
    Coordinates &element = walk.lanes.emplace_back(tile.getRank(), 0);
    for (auto [value, moves] : llvm::zip_equal(
             decode(layout.getThreads(), lane, static_cast<int>(slopes.size())),
             slopes))
      for (auto [index, slope, size] :
           llvm::zip_equal(element, moves, tile.getShape()))
        index = llvm::mod(index + value * (slope % size), size);
  }
  return walk;
}

/// Nothing if the lanes' elements are not known, or if `user` may need the rows
/// in their order.
static std::optional<Walk> findWalk(Operation *user, SharedType tile) {
  auto loop = user->getParentOfType<ParallelOp>();
  auto readsTensor = [](const Access &access) {
    return access.memory.isTensor() && !access.isWrite;
  };
  auto copy = dyn_cast<CopyOp>(user);
  bool mayBePrefetched =
      user->getParentOfType<PipelinedOp>() && !isa<LoadOp>(user) &&
      llvm::any_of(getAccesses(loop ? loop : user), readsTensor);
  if (mayBePrefetched || isManual(user) ||
      (copy && (copy.getAsync() || !copy.getMulticast().empty())))
    return std::nullopt;

  std::vector<Coordinates> slopes;
  if (copy || isa<FillOp>(user)) {
    for (int64_t dim : llvm::seq(tile.getRank()))
      slopes.emplace_back(tile.getRank(), 0)[dim] = 1;
    auto fragments = llvm::make_filter_range(user->getOperandTypes(),
                                             llvm::IsaPred<FragmentType>);
    return makeWalk(
        user, tile,
        fragments.empty()
            ? getCoalescedLayout(user, tile.getShape(), {user})
            : cast<FragmentType>(*fragments.begin()).getLayout().getValue(),
        slopes);
  }
  if (!isElementAccess(user) || !loop || !loop.getLayout())
    return std::nullopt;
  for (Value variable : loop.getBody()->getArguments()) {
    SlopeAnalysis analysis(user, variable, 0, Trust::NoOverflow);
    Coordinates &moves = slopes.emplace_back();
    for (Value index : getIndices(user)) {
      std::optional<int64_t> slope = analysis.getSlope(index);
      if (!slope)
        return std::nullopt;
      moves.push_back(*slope);
    }
  }
  return makeWalk(user, tile, loop.getLayoutAttr().getValue(), slopes);
}

/// A bank serves one word a cycle. The simulator shares no layout code with
/// the compiler, and so has its own count.
static double countCycles(ArrayRef<Walk> walks, const SharedLayout &layout,
                          SharedType tile) {
  double cycles = 0;
  for (const Walk &walk : walks) {
    std::array<std::set<int64_t>, SharedLayout::kBanks> words;
    size_t most = 0;
    for (const Coordinates &element : walk.lanes) {
      int64_t word = layout.getOffset(element, getElementBits(tile)) /
                     SharedLayout::kBankBytes;
      std::set<int64_t> &bank = words[word % SharedLayout::kBanks];
      bank.insert(word);
      most = std::max(most, bank.size());
    }
    int64_t parts = SharedLayout::kBanks / std::ssize(walk.lanes);
    cycles += walk.instructions * static_cast<double>(parts * most);
  }
  return cycles;
}

/// Like the swizzled boxes of whole lines, but rows `step` apart follow one
/// another.
static SharedLayout interleave(SharedType tile, int64_t step) {
  constexpr int64_t kRows = SharedLayout::kSwizzleRows;
  ArrayRef<int64_t> shape = tile.getShape();
  int last = static_cast<int>(shape.size()) - 1;
  int64_t width = elementsIn(tile, SharedLayout::kLineBytes);
  Digits digits = {{width, last, 1},
                   {kRows, last - 1, step},
                   {step, last - 1, 1},
                   {shape[last - 1] / (kRows * step), last - 1, kRows * step}};
  for (int dim = last - 2; dim >= 0; --dim)
    digits.push_back({shape[dim], dim, 1});
  digits.push_back({shape[last] / width, last, width});
  return {digits, SharedLayout::kLineBytes};
}

std::optional<SharedLayout> tile::interleaveRows(SharedOp tile,
                                                 const SharedLayout &plain) {
  SharedType type = tile.getType();
  if (type.getRank() < 2 || plain.getSwizzleBytes() != SharedLayout::kLineBytes)
    return std::nullopt;
  std::vector<Walk> walks;
  for (Operation *user : tile->getUsers()) {
    std::optional<Walk> walk = findWalk(user, type);
    if (!walk)
      return std::nullopt;
    walks.push_back(*walk);
  }
  std::optional<SharedLayout> best;
  double least = countCycles(walks, plain, type) / 2;
  int64_t rows = type.getDimSize(type.getRank() - 2);
  for (int64_t step = 2; rows % (SharedLayout::kSwizzleRows * step) == 0;
       step *= 2) {
    SharedLayout layout = interleave(type, step);
    if (double cycles = countCycles(walks, layout, type); cycles < least)
      std::tie(least, best) = std::pair(cycles, layout);
  }
  return best;
}
