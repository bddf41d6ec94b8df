//===- PackedOperands.cpp - Operands that are stored along K --------------===//

#include "Tile/Transforms/Selection/PackedOperands.h"

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Gemms.h"
#include "Tile/Analysis/Names.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Utils/Prerequisites.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

static SharedLayout pack(GemmOp gemm, SharedType type) {
  FragmentLayout order = getOrderAlongK(gemm, /*kDim=*/0);
  Digits ofLane(order.getRegisters());
  Digits digits = take(ofLane, elementsIn(type, SharedLayout::kChunkBytes));
  digits.push_back({type.getDimSize(1), 1, 1});
  llvm::append_range(digits, order.getThreads());
  digits.append(ofLane);
  return {digits, SharedLayout::kLineBytes};
}

/// The operands through which matrix instructions read `tile` or its slices.
static SmallVector<OpOperand *> findReads(SharedOp tile) {
  SmallVector<OpOperand *> reads;
  for (GemmOp gemm : collect<GemmOp>(tile->getParentOp()))
    for (OpOperand *operand : {&gemm.getAMutable(), &gemm.getBMutable()})
      if (gemm.getMatrixInstruction() &&
          Memory::of(operand->get()).root == tile)
        reads.push_back(operand);
  return reads;
}

static int getKDim(OpOperand *read) {
  return cast<GemmOp>(read->getOwner()).getKDimOf(*read);
}

std::string tile::findPackingObstacle(SharedOp tile) {
  if (!getChip(tile).packsOperands)
    return getChip(tile).name.str() + " needs no packing";
  if (tile.getType().getLayout())
    return "it has a given layout";
  if (llvm::any_of(tile->getUsers(), llvm::IsaPred<SliceOp>))
    return "it is sliced";
  for (OpOperand *read : findReads(tile))
    if (getKDim(read) == 1)
      return "the gemm at " + describePlace(read->getOwner()->getLoc()) +
             " also reads it the other way";
  return {};
}

std::optional<SharedLayout> tile::getPackedLayout(SharedOp tile) {
  if (!findPackingObstacle(tile).empty())
    return std::nullopt;
  SmallVector<OpOperand *> reads = findReads(tile);
  if (reads.empty())
    return std::nullopt;
  return pack(cast<GemmOp>(reads.front()->getOwner()), tile.getType());
}

void tile::remarkOnUnpackedReads(SharedOp tile, StringRef obstacle) {
  if (!getChip(tile).packsOperands)
    return;
  for (OpOperand *read : findReads(tile)) {
    SharedLayoutAttr layout =
        cast<SharedType>(read->get().getType()).getLayout();
    if (layout.getValue().getDigits().front().dim != getKDim(read))
      remarkMissed(read->getOwner()->getLoc(), topic::kLayouts,
                   "gemm reads " + nameOf(tile) +
                       " element by element, because " + obstacle);
  }
}

std::optional<FragmentLayout> tile::getPackingLayout(SharedType tile,
                                                     LaunchOp launch) {
  // More rows would take a thread more than one batch of iterations.
  constexpr int64_t kMaxRows = 4;
  Digits left(tile.getLayout().getValue().getDigits());
  int64_t threadCount = launch.getThreads();
  if (!getChip(launch).packsOperands || tile.getRank() != 2 ||
      runAlong(left, 0) == 1 || countOf(left) != tile.getNumElements())
    return std::nullopt;
  Digits packed(left.begin(), llvm::find_if(left, [](const Digit &digit) {
                  return digit.dim != 0;
                }));
  left.erase(left.begin(), left.begin() + packed.size());
  int64_t width = elementsIn(tile, SharedLayout::kChunkBytes);
  int64_t share = tile.getNumElements() / (width * threadCount);

  Digits registers = take(left, width);
  registers.append(
      take(packed, std::gcd(std::gcd(share, kMaxRows), runAlong(packed, 0))));
  // The swizzle gives eight lanes a chunk each, and the next ones fill those
  // chunks, so no two that store together have a bank conflict.
  Digits threads =
      take(left, std::gcd(threadCount, SharedLayout::kSwizzleRows));
  left.insert(left.begin(), packed.begin(), packed.end());
  threads.append(take(left, threadCount / countOf(threads)));
  registers.append(left);
  if (countOf(threads) != threadCount)
    return std::nullopt;
  return FragmentLayout(registers, threads);
}
