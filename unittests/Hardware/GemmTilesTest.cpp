//===- GemmTilesTest.cpp - The model of a GEMM's time ---------------------===//

#include "Tile/Hardware/GemmTiles.h"

#include "gtest/gtest.h"

using namespace mlir::tile;

static double estimate(const char *chip, const GemmProblem &problem,
                       const GemmTile &tile) {
  return assess(*findChip(chip), problem, tile).value_or(GemmTile{}).seconds;
}

// The model was fitted to these times of examples/gemm.mlir on an H100, with
// one block for each tile. So this holds the fit, and says nothing of other
// shapes.
TEST(GemmTiles, FollowsTheMeasuredTimes) {
  struct Point {
    int64_t size;
    GemmTile tile;
    double teraflops;
  };
  GemmTile large{128, 256, 64, 4, 256};
  GemmTile small{128, 128, 32, 3, 128};
  for (auto [size, tile, teraflops] :
       {Point{1024, large, 157}, Point{2048, large, 674},
        Point{4096, large, 667}, Point{8192, large, 588},
        Point{1024, small, 138}, Point{2048, small, 463},
        Point{4096, small, 507}, Point{8192, small, 481}}) {
    double measured = 2e-12 * size * size * size / teraflops;
    EXPECT_NEAR(estimate("sm_90a", {size, size, size}, tile) / measured, 1,
                0.15)
        << size << " with " << tile.m << "x" << tile.n;
  }
}

TEST(GemmTiles, OneBlockMoreIsOneWaveMore) {
  GemmTile tile{128, 256, 64, 4, 256};
  int64_t wave = tile.m * findChip("sm_90a")->card.multiprocessors;
  EXPECT_GT(estimate("sm_90a", {wave + 1, 256, 4096}, tile),
            1.5 * estimate("sm_90a", {wave, 256, 4096}, tile));
}

TEST(GemmTiles, RefusesWhatDoesNotFit) {
  GemmProblem problem{4096, 4096, 4096};
  EXPECT_GT(estimate("sm_90a", problem, {128, 256, 64, 4, 256}), 0);
  // Shared memory, on two chips, and then registers.
  EXPECT_EQ(estimate("sm_90a", problem, {128, 256, 64, 5, 256}), 0);
  EXPECT_EQ(estimate("sm_86", problem, {128, 256, 64, 4, 256}), 0);
  EXPECT_EQ(estimate("sm_90a", problem, {128, 256, 64, 4, 128}), 0);
}

TEST(GemmTiles, SmallProblemsFillTheChip) {
  const int64_t size = 1024;
  for (const char *name : {"sm_80", "sm_90a", "gfx942"}) {
    const Chip &chip = *findChip(name);
    GemmTile best = rankGemmTiles(chip, {size, size, size}).front();
    EXPECT_GE(size * size / (best.m * best.n), chip.card.multiprocessors / 2)
        << name;
  }
}

TEST(GemmTiles, EveryProblemHasATile) {
  for (const char *chip : {"sm_80", "sm_90a", "gfx90a", "gfx1100"})
    for (auto [type, bits] : {std::pair("i8", 8), std::pair("f8E5M2", 8),
                              std::pair("bf16", 16), std::pair("f32", 32)})
      for (int64_t size : {int64_t{1}, int64_t{1} << 40})
        for (bool isKMajor : {false, true})
          EXPECT_FALSE(
              rankGemmTiles(*findChip(chip),
                            {size, size, size, 1, type, bits, 32, isKMajor})
                  .empty())
              << chip << " " << type;
}
