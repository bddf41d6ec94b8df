//===- FragmentLayoutTest.cpp - Fragments against their enumeration -------===//

#include "Tile/Layout/FragmentLayout.h"

#include "Enumeration.h"
#include "gtest/gtest.h"

#include <map>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::test;

/// For each thread, the element in each of its registers.
using Holdings = std::vector<Points>;

static Points shift(Points points, const Point &offset) {
  for (Point &point : points)
    point = add(point, offset);
  return points;
}

static Holdings getHoldings(const FragmentLayout &layout) {
  Holdings holdings;
  for (const Point &base : decodeAll(layout.getThreads()))
    holdings.push_back(shift(decodeAll(layout.getRegisters()), base));
  return holdings;
}

static Points join(const Holdings &holdings) {
  Points all;
  for (const Points &own : holdings)
    llvm::append_range(all, own);
  return all;
}

static std::string describe(const FragmentLayout &layout) {
  return describe(layout.getRegisters()) + describe(layout.getThreads());
}

/// Every list of up to three digits, cut in every place into registers and
/// threads.
static std::vector<FragmentLayout> listLayouts() {
  std::vector<FragmentLayout> layouts;
  for (const Digits &digits : listDigits(3))
    for (size_t cut = 0; cut <= digits.size(); ++cut)
      layouts.emplace_back(ArrayRef(digits).take_front(cut),
                           ArrayRef(digits).drop_front(cut));
  return layouts;
}

/// The elements of one set of replicas.
static Points listWithoutReplicas(const FragmentLayout &layout) {
  Digits threads(layout.getThreads());
  llvm::erase_if(threads, std::mem_fn(&Digit::isReplica));
  return join(getHoldings(FragmentLayout(layout.getRegisters(), threads)));
}

static const std::vector<FragmentLayout> &getValidLayouts() {
  static const std::vector<FragmentLayout> valid = [] {
    std::vector<FragmentLayout> layouts = listLayouts();
    std::erase_if(layouts, [](const FragmentLayout &layout) {
      return !fillsTileAround(listWithoutReplicas(layout), {1, 1});
    });
    return layouts;
  }();
  return valid;
}

TEST(FragmentLayout, EqualLayoutsCompareAndHashAlike) {
  FragmentLayout split({{2, 0, 1}, {1, 1, 1}, {2, 0, 2}}, {{8, 1, 1}});
  FragmentLayout merged({{4, 0, 1}}, {{2, 1, 1}, {4, 1, 2}});
  EXPECT_EQ(split, merged);
  EXPECT_EQ(hash_value(split), hash_value(merged));
  EXPECT_NE(split, FragmentLayout(split.getThreads(), split.getRegisters()));
}

TEST(FragmentLayout, CountsSpansAndReplicas) {
  for (const FragmentLayout &layout : getValidLayouts()) {
    SCOPED_TRACE(describe(layout));
    Holdings holdings = getHoldings(layout);
    Points all = join(holdings);
    ASSERT_EQ(layout.getThreadCount(), std::ssize(holdings));
    ASSERT_EQ(layout.getRegisterCount(), std::ssize(holdings.front()));
    ASSERT_EQ(layout.hasReplicas(), distinct(all).size() != all.size());
    for (int dim = 0; dim < kRank; ++dim)
      ASSERT_EQ(layout.getSpan(dim), getBounds(all)[dim]);
  }
}

TEST(FragmentLayout, IsValidFor) {
  const std::vector<Coordinates> shapes = {{5}, {1, 1}, {3, 4}};
  for (const FragmentLayout &layout : listLayouts()) {
    Points points = listWithoutReplicas(layout);
    for (const Coordinates &shape : shapes)
      ASSERT_EQ(layout.isValidFor(shape), fillsTileAround(points, shape))
          << describe(layout) << " on " << testing::PrintToString(shape);
  }
}

TEST(FragmentLayout, Fits) {
  const std::vector<Coordinates> shapes = {{1, 8}, {3, 4}, {4, 4}, {6, 2}};
  for (const FragmentLayout &layout : getValidLayouts())
    for (const Coordinates &shape : shapes)
      ASSERT_EQ(layout.fits(shape),
                std::ranges::includes(listElements(shape),
                                      distinct(join(getHoldings(layout)))))
          << describe(layout) << " in " << testing::PrintToString(shape);
}

TEST(FragmentLayout, RepeatAndSpread) {
  constexpr int64_t kCopies = 3;
  for (const FragmentLayout &layout : getValidLayouts())
    for (int dim = 0; dim < kRank; ++dim) {
      Holdings original = getHoldings(layout);
      Holdings repeated(original.size());
      Holdings spread;
      for (int64_t copy = 0; copy < kCopies; ++copy) {
        Point offset = {};
        offset[dim] = copy * getBounds(join(original))[dim];
        for (auto [thread, own] : llvm::enumerate(original)) {
          llvm::append_range(repeated[thread], shift(own, offset));
          spread.push_back(shift(own, offset));
        }
      }
      SCOPED_TRACE(describe(layout) + " along " + std::to_string(dim));
      ASSERT_EQ(getHoldings(layout.repeat(dim, kCopies)), repeated);
      ASSERT_EQ(getHoldings(layout.spread(dim, kCopies)), spread);
    }
}

TEST(FragmentLayout, Replicate) {
  for (const FragmentLayout &layout : getValidLayouts())
    for (int64_t count : {1, 3}) {
      Holdings expected;
      for (int64_t copy = 0; copy < count; ++copy)
        llvm::append_range(expected, getHoldings(layout));
      ASSERT_EQ(getHoldings(layout.replicate(count)), expected)
          << describe(layout);
    }
}

TEST(FragmentLayout, IsRenamingOf) {
  const std::vector<FragmentLayout> &layouts = getValidLayouts();
  std::vector<Holdings> sets;
  for (const FragmentLayout &layout : layouts) {
    Holdings &holdings = sets.emplace_back(getHoldings(layout));
    llvm::transform(holdings, holdings.begin(), sorted);
  }
  for (size_t lhs = 0; lhs < layouts.size(); ++lhs)
    for (size_t rhs = 0; rhs < layouts.size(); ++rhs)
      ASSERT_EQ(layouts[lhs].isRenamingOf(layouts[rhs]), sets[lhs] == sets[rhs])
          << describe(layouts[lhs]) << " and " << describe(layouts[rhs]);
}

/// Each bit of a lane's number which, when it flips, takes every thread to
/// another one that holds the same lines along `dim`, a fixed distance on.
static int64_t findLaneBits(const FragmentLayout &layout, int dim,
                            int64_t warpSize) {
  Points bases = decodeAll(layout.getThreads());
  int64_t count = std::ssize(bases);
  int64_t bits = 0;
  for (int64_t bit = 1; bit < warpSize && count % (2 * bit) == 0; bit *= 2) {
    Point step = {};
    step[dim] = bases[bit][dim];
    bool moves = step[dim] != 0;
    for (int64_t thread = 0; thread < count; ++thread)
      if ((thread & bit) == 0)
        moves = moves && bases[thread | bit] == add(bases[thread], step);
    bits |= moves ? bit : 0;
  }
  return bits;
}

TEST(FragmentLayout, GetLaneBits) {
  for (const FragmentLayout &layout : getValidLayouts())
    for (int dim : {0, 1})
      for (int64_t warpSize : {2, 4, 32})
        ASSERT_EQ(layout.getLaneBits(dim, warpSize),
                  findLaneBits(layout, dim, warpSize))
            << describe(layout) << " along " << dim << " in " << warpSize;
}

/// Whatever thread holds a position of the partial result has met the same
/// elements, and the positions of a line have met each of its elements once.
static void checkReduction(const FragmentLayout &layout, int dim,
                           int64_t warpSize) {
  SCOPED_TRACE(describe(layout) + " along " + std::to_string(dim) + " in " +
               std::to_string(warpSize));
  Holdings source = getHoldings(layout);
  Holdings partial = getHoldings(layout.reduceInWarps(dim, warpSize));
  ASSERT_EQ(partial.size(), source.size());
  int64_t bits = layout.getLaneBits(dim, warpSize);

  std::map<Point, Points> terms;
  for (int64_t thread = 0; thread < std::ssize(source); ++thread)
    for (const Point &position : partial[thread]) {
      Points met;
      for (int64_t other = 0; other < std::ssize(source); ++other)
        for (const Point &element : source[other])
          if ((other & ~bits) == (thread & ~bits) &&
              element[1 - dim] == position[1 - dim])
            met.push_back(element);
      met = sorted(met);
      ASSERT_FALSE(met.empty());
      ASSERT_EQ(terms.try_emplace(position, met).first->second, met);
    }

  Points positions;
  Points all;
  for (const auto &[position, met] : terms) {
    positions.push_back(position);
    llvm::append_range(all, met);
  }
  ASSERT_TRUE(fillsTileAround(positions, {1, 1}));
  ASSERT_EQ(sorted(all), distinct(join(source)));
}

TEST(FragmentLayout, ReduceInWarps) {
  for (const FragmentLayout &layout : getValidLayouts())
    for (int dim : {0, 1})
      for (int64_t warpSize : {2, 4, 32})
        ASSERT_NO_FATAL_FAILURE(checkReduction(layout, dim, warpSize));
}

TEST(FragmentLayout, ProjectGivesEachThreadItsProjectionsOnce) {
  const std::vector<SmallVector<int>> projections = {{0}, {1}, {0, 1}, {1, 0}};
  for (const FragmentLayout &layout : getValidLayouts())
    for (ArrayRef<int> dims : projections) {
      Holdings expected = getHoldings(layout);
      for (Points &own : expected) {
        for (Point &point : own) {
          Point projected = {};
          for (auto [to, from] : llvm::enumerate(dims))
            projected[to] = point[from];
          point = projected;
        }
        own = distinct(own);
      }
      Holdings found = getHoldings(layout.project(dims));
      llvm::transform(found, found.begin(), sorted);
      ASSERT_EQ(found, expected) << describe(layout);
    }
}

TEST(FragmentLayout, CoalescedHoldsEveryElementOnceOnAllThreads) {
  const std::vector<Coordinates> shapes = {
      {1},      {8},     {1185},    {1, 96},   {7, 3},    {33, 24},
      {64, 48}, {5, 97}, {16, 192}, {2, 3, 8}, {4, 9, 20}};
  for (const Coordinates &shape : shapes)
    for (int64_t threads : {32, 96, 128, 384, 1024})
      for (int64_t maxRun : {1, 2, 8, 16}) {
        auto layout = FragmentLayout::coalesced(shape, threads, maxRun);
        SCOPED_TRACE(describe(layout) + testing::PrintToString(shape));
        Holdings holdings = getHoldings(layout);
        ASSERT_EQ(std::ssize(holdings), threads);
        ASSERT_TRUE(fillsTileAround(join(holdings), shape));
      }
}

TEST(FragmentLayout, CoalescedSendsNoThreadsToRowsThatAreMissing) {
  EXPECT_EQ(FragmentLayout::coalesced({1, 2560}, 128, 16).getRegisterCount(),
            32);
  EXPECT_EQ(FragmentLayout::coalesced({1, 20}, 128, 4).getRegisterCount(), 1);
  EXPECT_EQ(FragmentLayout::coalesced({2, 40}, 128, 1).getRegisterCount(), 1);
}

TEST(FragmentLayout, CoalescedGivesNeighbouringThreadsNeighbouringRuns) {
  struct Case {
    Coordinates shape;
    int64_t maxRun, run;
  };
  constexpr int64_t kThreads = 128;
  // Runs are shorter where rows are, or where threads would go without.
  for (const Case &each :
       {Case{{64, 64}, 8, 8}, Case{{64, 64}, 1, 1}, Case{{4096}, 16, 16},
        Case{{256, 4}, 8, 4}, Case{{16, 16}, 8, 2}, Case{{4, 8, 32}, 4, 4}}) {
    auto layout = FragmentLayout::coalesced(each.shape, kThreads, each.maxRun);
    Points elements = listElements(each.shape);
    Holdings holdings = getHoldings(layout);
    for (int64_t at = 0; at < kThreads * each.run; ++at)
      ASSERT_EQ(holdings[at / each.run][at % each.run], elements[at])
          << describe(layout);
  }
}
