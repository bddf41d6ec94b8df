//===- DigitTest.cpp - Digits against their enumeration -------------------===//

#include "Enumeration.h"
#include "gtest/gtest.h"

#include <map>
#include <numeric>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::test;

static Digits dropReplicas(Digits digits) {
  llvm::erase_if(digits, std::mem_fn(&Digit::isReplica));
  return digits;
}

TEST(Digit, CountOfAndDecode) {
  for (const Digits &digits : listDigits(3)) {
    Points points = decodeAll(digits);
    ASSERT_EQ(countOf(digits), std::ssize(points)) << describe(digits);
    for (int64_t number = 0; number < std::ssize(points); ++number)
      ASSERT_TRUE(llvm::equal(decode(digits, number, kRank), points[number]))
          << describe(digits) << " at " << number;
  }
}

TEST(Digit, CanonicalFormsAreEqualExactlyWhenListsDecodeAlike) {
  std::map<Points, Digits> forms;
  for (const Digits &digits : listDigits(3)) {
    Points points = decodeAll(digits);
    Digits form = canonicalize(digits);
    ASSERT_EQ(decodeAll(form), points) << describe(digits);
    const Digits &earlier = forms.try_emplace(points, form).first->second;
    ASSERT_EQ(describe(form), describe(earlier));
  }
}

TEST(Digit, EncodeFindsTheSmallestNumber) {
  for (const Digits &digits : listDigits(3)) {
    if (!fillsTileAround(decodeAll(dropReplicas(digits)), {1, 1}))
      continue;
    Points points = decodeAll(digits);
    for (const Point &point : points)
      ASSERT_EQ(encode(digits, point),
                llvm::find(points, point) - points.begin())
          << describe(digits);
  }
}

TEST(Digit, EncodeIgnoresWhatOtherDigitsCover) {
  Digits registers = {{2, 1, 1}, {2, 0, 8}, {3, 1, 8}};
  Digits threads = {{4, 1, 2}, {8, 0, 1}, {4, 0, 16}};
  Points own = decodeAll(registers);
  for (const Point &base : decodeAll(threads))
    for (int64_t number = 0; number < std::ssize(own); ++number)
      ASSERT_EQ(encode(registers, add(base, own[number])), number);
}

TEST(Digit, SpanOf) {
  for (const Digits &digits : listDigits(3)) {
    Point bounds = getBounds(decodeAll(digits));
    for (int dim = 0; dim < kRank; ++dim)
      ASSERT_EQ(spanOf(digits, dim), bounds[dim]) << describe(digits);
  }
}

TEST(Digit, CoversOnce) {
  const std::vector<Coordinates> shapes = {{1},    {6},    {1, 1},
                                           {3, 2}, {4, 4}, {2, 7}};
  for (const Digits &digits : listDigits(3)) {
    Points points = decodeAll(dropReplicas(digits));
    for (const Coordinates &shape : shapes)
      ASSERT_EQ(coversOnce(digits, shape), fillsTileAround(points, shape))
          << describe(digits) << " on " << testing::PrintToString(shape);
  }
}

TEST(Digit, CoversOnceRefusesASpanThatOverflows) {
  constexpr int64_t kHuge = (int64_t{1} << 32) + 1;
  EXPECT_FALSE(coversOnce({{kHuge, 0, 1}, {kHuge, 0, kHuge}}, {1}));
}

TEST(Digit, RunAlong) {
  for (const Digits &digits : listDigits(3)) {
    Points points = decodeAll(digits);
    for (int dim : {0, 1}) {
      int64_t longest = std::ssize(points);
      while (!isMadeOf(points, decodeAll(Digit{longest, dim, 1})))
        --longest;
      ASSERT_EQ(runAlong(canonicalize(digits), dim), longest)
          << describe(digits) << " along " << dim;
    }
  }
}

TEST(Digit, StartsWith) {
  std::map<Points, Digits> prefixes;
  for (const Digits &prefix : listDigits(2))
    prefixes.try_emplace(decodeAll(prefix), canonicalize(prefix));
  for (const Digits &digits : listDigits(3)) {
    Points points = decodeAll(digits);
    Digits form = canonicalize(digits);
    for (const auto &[piece, prefix] : prefixes)
      ASSERT_EQ(startsWith(form, prefix), isMadeOf(points, piece))
          << describe(form) << " and " << describe(prefix);
  }
}

TEST(Digit, TakingSplitsEveryNumberInTwo) {
  const Digits all = {{4, 1, 1}, {3, 0, 1}, {2, 1, 4}, {6, 0, 3}};
  for (int64_t count = 1; count <= 150; ++count) {
    Digits left = all;
    Digits both = take(left, count);
    EXPECT_EQ(countOf(both), std::gcd(count, countOf(all)));
    both.append(left);
    EXPECT_EQ(countOf(both), countOf(all));
    EXPECT_TRUE(coversOnce(both, {18, 8}));
  }
  Digits left = all;
  EXPECT_EQ(take(left, 2), (Digits{{2, 1, 1}}));
  EXPECT_EQ(left.front(), (Digit{2, 1, 2}));
}
