//===- Lanes.cpp - Exchanges between the lanes of a warp ------------------===//

#include "Tile/Conversion/Common/Lanes.h"

#include "Tile/Dialect/Internals.h"
#include "Tile/Hardware/Chip.h"

using namespace mlir;
using namespace mlir::tile;

/// The hardware moves 32 bits at a time.
Value tile::emitShuffle(Builder &b, Value value, Value lane,
                        gpu::ShuffleMode mode) {
  auto shuffle = [&](Value word) {
    Value width = b.i32(getChip(b.getBlock()->getParentOp()).warpSize);
    return gpu::ShuffleOp::create(b, word, lane, width, mode)
        .getShuffleResult();
  };
  Type type = value.getType();
  if (type.isF32())
    return shuffle(value);
  int64_t width = type.getIntOrFloatBitWidth();
  Value bits = b.bitcast(value, b.getIntegerType(width));
  Value result =
      b.resize(shuffle(b.convertElements(bits, b.getI32Type())), width);
  if (width > 32) {
    Value high = b.resize(shuffle(b.resize(b.shiftRight(bits, 32), 32)), width);
    result = b.bitOr(b.shiftLeft(high, 32), result);
  }
  return b.bitcast(result, type);
}

static gpu::AllReduceOperation getIntegerOperation(Combiner combiner) {
  using enum gpu::AllReduceOperation;
  switch (combiner) {
  case Combiner::Add:
    return ADD;
  case Combiner::Max:
  case Combiner::MaxNum:
    return MAXSI;
  case Combiner::Min:
  case Combiner::MinNum:
    return MINSI;
  case Combiner::MaxUnsigned:
    return MAXUI;
  case Combiner::MinUnsigned:
    return MINUI;
  case Combiner::And:
    return AND;
  case Combiner::Or:
    return OR;
  case Combiner::Xor:
    return XOR;
  case Combiner::Exchange:
    break;
  }
  llvm_unreachable("no reduction exchanges");
}

void tile::reduceAcrossLanes(Builder &b, Combiner combiner,
                             MutableArrayRef<Value> values, int64_t laneBits) {
  const Chip &chip = getChip(b.getBlock()->getParentOp());
  if (chip.reducesIntegersInWarp && laneBits == chip.warpSize - 1 &&
      values.front().getType().isInteger(32)) {
    for (Value &value : values)
      value = gpu::SubgroupReduceOp::create(
          b, value, getIntegerOperation(combiner), /*uniform=*/true);
    return;
  }
  // Both lanes combine the same two values, so they get the same bits.
  for (int64_t bit = 1; bit < chip.warpSize; bit *= 2)
    if (laneBits & bit)
      for (Value &value : values)
        value =
            b.combine(combiner, value,
                      emitShuffle(b, value, b.i32(bit), gpu::ShuffleMode::XOR));
}

void tile::lowerShuffle(ShuffleOp shuffle) {
  Builder b(shuffle);
  Value lane = b.rem(b.toI32(shuffle.getLane()), getChip(shuffle).warpSize);
  auto mode =
      shuffle.getButterfly() ? gpu::ShuffleMode::XOR : gpu::ShuffleMode::IDX;
  IRRewriter(b).replaceOp(shuffle,
                          emitShuffle(b, shuffle.getValue(), lane, mode));
}
