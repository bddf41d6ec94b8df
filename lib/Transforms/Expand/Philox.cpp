//===- Philox.cpp - A counter-based random generator ----------------------===//

#include "MathBuilder.h"

using namespace mlir;
using namespace mlir::tile;

/// The constants are those of Salmon et al., "Parallel random numbers: as easy
/// as 1, 2, 3" (2011).
void tile::expandPhilox(PhiloxOp op) {
  constexpr int kRounds = 10;
  constexpr std::array<uint32_t, 2> kMultipliers = {0xD2511F53, 0xCD9E8D57};
  constexpr std::array<uint32_t, 2> kKeySteps = {0x9E3779B9, 0xBB67AE85};
  Builder b(op);
  auto constant = [&](uint32_t number) {
    return b.i32(static_cast<int32_t>(number));
  };
  SmallVector<Value> halves;
  for (Value operand : op->getOperands())
    halves.append(
        {b.resize(operand, 32), b.resize(b.shiftRight(operand, 32), 32)});
  MutableArrayRef<Value> key = MutableArrayRef(halves).take_front(2);
  SmallVector<Value> words(llvm::drop_begin(halves, 2));
  for (int round = 0; round < kRounds; ++round) {
    auto first =
        arith::MulUIExtendedOp::create(b, words[0], constant(kMultipliers[0]));
    auto second =
        arith::MulUIExtendedOp::create(b, words[2], constant(kMultipliers[1]));
    words = {
        b.bitXor(b.bitXor(second.getHigh(), words[1]), key[0]), second.getLow(),
        b.bitXor(b.bitXor(first.getHigh(), words[3]), key[1]), first.getLow()};
    for (auto [part, step] : llvm::zip_equal(key, kKeySteps))
      part = b.add(part, constant(step));
  }
  IRRewriter(b).replaceOp(op, words);
}
