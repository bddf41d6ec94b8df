//===- PackedOperands.cpp - Operands that are stored along K --------------===//

#include "Tile/Transforms/Selection/PackedOperands.h"

#include "Tile/Analysis/Gemms.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Utils/Prerequisites.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

static SharedLayout pack(GemmOp gemm, SharedType type) {
  FragmentLayout order = getOrderAlongK(gemm, /*kDim=*/0);
  Digits ofLane(order.getRegisters());
  Digits digits =
      take(ofLane, SharedLayout::kChunkBytes / getElementBytes(type));
  digits.push_back({type.getDimSize(1), 1, 1});
  llvm::append_range(digits, order.getThreads());
  digits.append(ofLane);
  return {digits, SharedLayout::kLineBytes};
}

std::optional<SharedLayout> tile::getPackedLayout(SharedOp tile) {
  if (!getChip(tile).packsOperands)
    return std::nullopt;
  GemmOp first;
  for (GemmOp gemm : collect<GemmOp>(tile->getParentOp()))
    for (OpOperand *operand : {&gemm.getAMutable(), &gemm.getBMutable()}) {
      if (operand->get() != tile || !getInstruction(gemm))
        continue;
      if (gemm.getKDimOf(*operand) == 1)
        return std::nullopt;
      first = first ? first : gemm;
    }
  if (!first)
    return std::nullopt;
  return pack(first, tile.getType());
}

void tile::remarkOnUnpackedOperands(GemmOp gemm) {
  if (!getChip(gemm).packsOperands || !getInstruction(gemm))
    return;
  for (OpOperand *operand : {&gemm.getAMutable(), &gemm.getBMutable()})
    if (auto type = dyn_cast<SharedType>(operand->get().getType());
        type && type.getLayout().getValue().getDigits().front().dim !=
                    gemm.getKDimOf(*operand))
      emitRemark(gemm.getLoc())
          << "gemm reads an operand element by element, because its tile is "
             "also read the other way, is sliced, or has a given layout";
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
  int64_t width = SharedLayout::kChunkBytes / getElementBytes(tile);
  int64_t share = tile.getNumElements() / (width * threadCount);

  Digits registers = take(left, width);
  registers.append(
      take(packed, std::gcd(std::gcd(share, kMaxRows), runAlong(packed, 0))));
  // The swizzle gives eight lanes a chunk each, and the next ones fill those
  // chunks, so no two that store together meet in a bank.
  Digits threads =
      take(left, std::gcd(threadCount, SharedLayout::kSwizzleRows));
  left.insert(left.begin(), packed.begin(), packed.end());
  threads.append(take(left, threadCount / countOf(threads)));
  registers.append(left);
  if (countOf(threads) != threadCount)
    return std::nullopt;
  return FragmentLayout(registers, threads);
}
