//===- ChipTest.cpp - What follows from a chip's table --------------------===//

#include "Tile/Hardware/Chip.h"

#include "gtest/gtest.h"

using namespace mlir::tile;

/// Deals the warps to the schedulers, and tells whether each has room.
static bool fitsRegisterFile(const Chip &chip, int64_t threads, int64_t blocks,
                             int64_t registers) {
  int64_t granules = (registers - 1) / chip.registerGranule + 1;
  std::vector<int64_t> used(chip.schedulersPerSM);
  int64_t warp = 0;
  for (int64_t block = 0; block < blocks; ++block)
    for (int64_t first = 0; first < threads; first += chip.warpSize)
      used[warp++ % chip.schedulersPerSM] +=
          granules * chip.registerGranule * chip.warpSize;
  return std::ranges::max(used) <= chip.registersPerSM / chip.schedulersPerSM;
}

TEST(Chip, RegisterBudgetIsTheMostThatFits) {
  for (const Chip &chip : getChips())
    for (int64_t threads = 16; threads <= chip.maxThreadsPerBlock;
         threads += 16)
      for (int64_t blocks = 1; blocks * threads <= chip.maxThreadsPerSM;
           ++blocks) {
        int64_t most = chip.maxRegistersPerThread;
        while (!fitsRegisterFile(chip, threads, blocks, most))
          --most;
        ASSERT_EQ(chip.getRegisterBudget(threads, blocks), most)
            << blocks << " blocks of " << threads << " on " << chip.name.str();
      }
}

TEST(Chip, RegisterBudgetsOfHopper) {
  const Chip *hopper = findChip("sm_90a");
  ASSERT_NE(hopper, nullptr);
  EXPECT_EQ(hopper->getRegisterBudget(256, 1), 255);
  // A ninth warp costs as much as a third warpgroup.
  EXPECT_EQ(hopper->getRegisterBudget(288, 1), 168);
  EXPECT_EQ(hopper->getRegisterBudget(384, 1), 168);
  EXPECT_EQ(hopper->getRegisterBudget(256, 2), 128);
  EXPECT_EQ(hopper->getRegisterBudget(1024, 2), 32);
}

TEST(Chip, EachGpuGetsItsOwnChip) {
  for (const Chip &chip : getChips())
    EXPECT_EQ(findChipFor(chip.computeCapability, chip.sharedBytesPerBlock),
              chip.vendor == Vendor::Nvidia ? &chip : nullptr);
}

TEST(Chip, AnyGpuGetsTheLatestChipThatItCanRun) {
  for (int capability = 70; capability <= 130; ++capability)
    for (int64_t kiB : {64, 99, 100, 163, 226, 227}) {
      const Chip *latest = nullptr;
      for (const Chip &chip : getChips()) {
        // Only a name with a suffix is tied to one compute capability.
        bool runs = chip.name.ends_with("a")
                        ? capability == chip.computeCapability
                        : capability >= chip.computeCapability;
        if (runs && chip.vendor == Vendor::Nvidia &&
            chip.sharedBytesPerBlock <= kiB * 1024 &&
            (!latest || chip.computeCapability > latest->computeCapability))
          latest = &chip;
      }
      ASSERT_EQ(findChipFor(capability, kiB * 1024), latest)
          << capability << " with " << kiB << " KiB";
    }
}

TEST(Chip, ChipsForGpusThatHaveNoneOfTheirOwn) {
  constexpr int64_t kKiB = 1024;
  EXPECT_EQ(findChipFor(75, 64 * kKiB), nullptr);
  EXPECT_EQ(findChipFor(87, 163 * kKiB), findChip("sm_86"));
  EXPECT_EQ(findChipFor(103, 227 * kKiB), findChip("sm_100"));
  EXPECT_EQ(findChipFor(121, 99 * kKiB), findChip("sm_120"));
}
