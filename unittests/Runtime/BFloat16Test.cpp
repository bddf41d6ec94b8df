//===- BFloat16Test.cpp - Rounding in host code ---------------------------===//

#include "Tile/Runtime/Calls.h"
#include "llvm/ADT/APFloat.h"

#include <gtest/gtest.h>

#include <bit>

using namespace mlir::tile;

static uint32_t roundWithLLVM(double wide) {
  llvm::APFloat value(wide);
  bool isInexact = false;
  value.convert(llvm::APFloat::BFloat(), llvm::APFloat::rmNearestTiesToEven,
                &isInexact);
  return value.bitcastToAPInt().getZExtValue();
}

TEST(BFloat16, RoundsAroundEveryTie) {
  for (uint32_t high = 0; high <= UINT16_MAX; ++high) {
    auto exact = std::bit_cast<float>(high << 16);
    ASSERT_EQ(std::bit_cast<uint32_t>(tileTruncateFloatToBF16(exact)), high);
    double tie = std::bit_cast<float>(high << 16 | 0x8000);
    for (double wide : {tie, tie * (1 - 0x1p-40), tie * (1 + 0x1p-40),
                        tie * 1e30, tie * 1e-30})
      ASSERT_EQ(std::bit_cast<uint32_t>(tileTruncateDoubleToBF16(wide)),
                roundWithLLVM(wide))
          << wide;
  }
}
