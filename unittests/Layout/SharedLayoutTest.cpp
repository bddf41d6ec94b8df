//===- SharedLayoutTest.cpp - Shared tiles against their enumeration ------===//

#include "Tile/Layout/SharedLayout.h"

#include "Enumeration.h"
#include "llvm/ADT/Sequence.h"
#include "gtest/gtest.h"

#include <map>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::test;

static int64_t swizzle(const SharedLayout &layout, int64_t offset) {
  return offset ^
         (offset / SharedLayout::kSwizzleRows & layout.getSwizzleMask());
}

/// The elements of a tile, box after box.
static Points listInBoxes(ArrayRef<int64_t> shape, int64_t width) {
  Points points = listElements(shape);
  std::ranges::sort(points, {}, [&](const Point &point) {
    return std::pair(point[shape.size() - 1] / width, point);
  });
  return points;
}

TEST(SharedLayout, EqualLayoutsCompareAndHashAlike) {
  SharedLayout split({{4, 0, 1}, {8, 0, 4}}, 32);
  SharedLayout merged({{32, 0, 1}}, 32);
  EXPECT_EQ(split, merged);
  EXPECT_EQ(hash_value(split), hash_value(merged));
  EXPECT_NE(split, SharedLayout(split.getDigits(), 64));
}

TEST(SharedLayout, BoxedAndGetPlainOffset) {
  const std::vector<Coordinates> shapes = {{24}, {1, 24}, {5, 48}, {2, 3, 24}};
  for (const Coordinates &shape : shapes)
    for (int64_t width : {1, 3, 8, 24}) {
      SharedLayout layout = SharedLayout::boxed(shape, width, 64);
      SCOPED_TRACE(describe(layout.getDigits()));
      Points points = listInBoxes(shape, width);
      ASSERT_EQ(decodeAll(layout.getDigits()), points);
      ASSERT_EQ(layout.getSwizzleBytes(), 64);
      for (int64_t number = 0; number < std::ssize(points); ++number)
        ASSERT_EQ(layout.getPlainOffset(points[number], 16), 2 * number);
    }
}

TEST(SharedLayout, SwizzledTakesTheWidestSpanThatDividesTheStep) {
  constexpr int64_t kColumns = 384;
  for (int64_t rows : {7, 8, 16})
    for (int64_t bytes : {1, 2, 4, 8})
      for (int64_t step : {1, 3, 4, 8, 16, 24, 48, 64, 96, 192, 384}) {
        int64_t widest = 0;
        for (int64_t span : {16, 32, 64, 128})
          if (rows % 8 == 0 && step * bytes % span == 0)
            widest = span;
        auto layout = SharedLayout::swizzled({rows, kColumns}, 8 * bytes, step);
        SCOPED_TRACE(describe(layout.getDigits()));
        ASSERT_EQ(layout.getSwizzleBytes(), widest > 16 ? widest : 0);
        ASSERT_EQ(
            decodeAll(layout.getDigits()),
            listInBoxes({rows, kColumns}, widest ? widest / bytes : kColumns));
      }
}

TEST(SharedLayout, IsValidFor) {
  const std::vector<Coordinates> shapes = {{5}, {1, 1}, {3, 4}};
  for (const Digits &digits : listDigits(3))
    for (const Coordinates &shape : shapes)
      ASSERT_EQ(SharedLayout(digits, 0).isValidFor(shape),
                fillsTileAround(decodeAll(digits), shape))
          << describe(digits) << " on " << testing::PrintToString(shape);
  for (int64_t bytes = -1; bytes <= 256; ++bytes)
    EXPECT_EQ(SharedLayout::boxed({8, 64}, 64, bytes).isValidFor({8, 64}),
              bytes == 0 || bytes == 32 || bytes == 64 || bytes == 128);
}

TEST(SharedLayout, SwizzlePermutesWholeChunksWithinSpans) {
  for (int64_t span : {32, 64, 128}) {
    SharedLayout layout = SharedLayout::boxed({16, span}, span, span);
    std::set<int64_t> offsets;
    for (int64_t offset = 0; offset < 16 * span; ++offset) {
      int64_t moved = swizzle(layout, offset);
      ASSERT_EQ(moved / span, offset / span);
      ASSERT_EQ(moved % 16, offset % 16);
      ASSERT_TRUE(offsets.insert(moved).second);
    }
  }
  EXPECT_EQ(SharedLayout::boxed({8, 16}, 16, 0).getSwizzleMask(), 0);
}

TEST(SharedLayout, AColumnOfChunksTouchesEveryBank) {
  for (int64_t columns : {16, 32, 64, 128, 384}) {
    SharedLayout layout = SharedLayout::swizzled({8, columns}, 8, columns);
    for (int64_t column = 0; column < columns; column += 16) {
      std::set<int64_t> banks;
      for (int64_t row = 0; row < 8; ++row)
        banks.insert(swizzle(layout, layout.getPlainOffset({row, column}, 8)) %
                     SharedLayout::kLineBytes);
      ASSERT_EQ(banks.size(), 8U) << column << " of " << columns;
    }
  }
}

TEST(SharedLayout, AlignmentIsTheFewestLinesAfterWhichTheSwizzleRepeats) {
  for (int64_t span : {0, 32, 64, 128}) {
    SharedLayout layout = SharedLayout::boxed({8, 128}, 128, span);
    auto repeatsAfter = [&](int64_t period) {
      return llvm::all_of(llvm::seq<int64_t>(2048), [&](int64_t offset) {
        return swizzle(layout, period + offset) ==
               period + swizzle(layout, offset);
      });
    };
    int64_t period = SharedLayout::kLineBytes;
    while (!repeatsAfter(period))
      period += SharedLayout::kLineBytes;
    EXPECT_EQ(layout.getAlignment(), period);
  }
}

/// Whether `step` along `dim` moves all elements that stay in the tile alike.
static bool movesAlike(const SharedLayout &layout, int dim, int64_t step,
                       int64_t elementBytes) {
  std::map<Point, int64_t> offsets;
  int64_t plain = 0;
  for (const Point &point : decodeAll(layout.getDigits())) {
    offsets[point] = swizzle(layout, plain);
    plain += elementBytes;
  }
  Point move = {};
  move[dim] = step;
  std::set<int64_t> distances;
  for (const auto &[point, offset] : offsets)
    if (auto moved = offsets.find(add(point, move)); moved != offsets.end())
      distances.insert(moved->second - offset);
  return distances.size() <= 1;
}

TEST(SharedLayout, APeriodMovesEveryElementAlike) {
  for (const Digits &digits : listDigits(3)) {
    if (!fillsTileAround(decodeAll(digits), {1, 1}))
      continue;
    for (int64_t span : {0, 32, 128})
      for (int dim : {0, 1}) {
        SharedLayout layout(digits, span);
        ASSERT_TRUE(movesAlike(layout, dim, layout.getPeriod(dim, 128), 16))
            << describe(digits) << " along " << dim << " in spans of " << span;
      }
  }
}

TEST(SharedLayout, ThePeriodOfBoxesIsTheLeastSuchStep) {
  for (int64_t span : {16, 32, 64, 128})
    for (int64_t bytes : {2, 4})
      for (int dim : {0, 1}) {
        int64_t width = span / bytes;
        SharedLayout layout =
            SharedLayout::swizzled({24, 3 * width}, 8 * bytes, width);
        int64_t least = 1;
        while (!movesAlike(layout, dim, least, bytes))
          ++least;
        ASSERT_EQ(layout.getPeriod(dim, 8 * bytes), least)
            << describe(layout.getDigits()) << " along " << dim;
      }
}

TEST(SharedLayout, LeadingBoxIsTheLargestThatTilesTheLayout) {
  for (const Digits &digits : listDigits(3)) {
    Points points = decodeAll(digits);
    if (!fillsTileAround(points, {1, 1}))
      continue;
    for (int64_t maxSide : {1, 2, 3, 5, 16}) {
      Coordinates largest = {1, 1};
      for (int64_t rows = 1; rows <= maxSide; ++rows)
        for (int64_t columns = 1; columns <= maxSide; ++columns)
          if (rows * columns > largest[0] * largest[1] &&
              isMadeOf(points, listElements({rows, columns})))
            largest = {rows, columns};
      ASSERT_EQ(SharedLayout(digits, 0).getLeadingBox(
                    {spanOf(digits, 0), spanOf(digits, 1)}, maxSide),
                largest)
          << describe(digits) << " with sides up to " << maxSide;
    }
  }
}

TEST(SharedLayout, LeadingBoxAlsoTilesAPart) {
  SharedLayout stages = SharedLayout::boxed({384, 128}, 64, 128);
  EXPECT_EQ(stages.getLeadingBox({128, 128}, 256), Coordinates({128, 64}));
  EXPECT_EQ(stages.getLeadingBox({80, 128}, 256), Coordinates({16, 64}));
  EXPECT_EQ(stages.getLeadingBox({128, 96}, 256), Coordinates({1, 32}));
}
