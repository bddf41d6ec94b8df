//===- Enumeration.h - Layouts written out in full --------------*- C++ -*-===//
//
// The tests hold the algebra against lists of every element, which are made by
// counting and share no code with it.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_UNITTESTS_LAYOUT_ENUMERATION_H
#define TILE_UNITTESTS_LAYOUT_ENUMERATION_H

#include "Tile/Layout/Digit.h"
#include "llvm/ADT/STLExtras.h"

#include <array>
#include <set>
#include <string>
#include <vector>

namespace mlir::tile::test {

/// Dimensions that a tile lacks have coordinate 0 and extent 1.
inline constexpr int kRank = 3;
using Point = std::array<int64_t, kRank>;
using Points = std::vector<Point>;

inline Point add(Point lhs, const Point &rhs) {
  for (int dim = 0; dim < kRank; ++dim)
    lhs[dim] += rhs[dim];
  return lhs;
}

/// The element that each number stands for.
inline Points decodeAll(ArrayRef<Digit> digits) {
  Points points = {Point()};
  for (const Digit &digit : digits) {
    Points grown;
    for (int64_t value = 0; value < digit.extent; ++value)
      for (Point point : points) {
        if (!digit.isReplica())
          point[digit.dim] += value * digit.stride;
        grown.push_back(point);
      }
    points = grown;
  }
  return points;
}

/// The elements of a tile, in row-major order.
inline Points listElements(ArrayRef<int64_t> shape) {
  Point extents = {1, 1, 1};
  llvm::copy(shape, extents.begin());
  Points points;
  for (int64_t i = 0; i < extents[0]; ++i)
    for (int64_t j = 0; j < extents[1]; ++j)
      for (int64_t k = 0; k < extents[2]; ++k)
        points.push_back({i, j, k});
  return points;
}

inline Points sorted(Points points) {
  llvm::sort(points);
  return points;
}

inline Points distinct(const Points &points) {
  std::set<Point> set(points.begin(), points.end());
  return {set.begin(), set.end()};
}

/// The extents of the smallest tile that holds all points.
inline Point getBounds(const Points &points) {
  Point bounds = {};
  for (const Point &point : points)
    for (int dim = 0; dim < kRank; ++dim)
      bounds[dim] = std::max(bounds[dim], point[dim] + 1);
  return bounds;
}

/// Whether the points are, once each, the elements of a tile of the same rank
/// as `shape` and no smaller.
inline bool fillsTileAround(const Points &points, ArrayRef<int64_t> shape) {
  Point bounds = getBounds(points);
  for (int dim = 0; dim < kRank; ++dim)
    if (dim < std::ssize(shape) ? bounds[dim] < shape[dim] : bounds[dim] > 1)
      return false;
  return sorted(points) == listElements(bounds);
}

/// Whether the points are shifted copies of `piece`, one after another.
inline bool isMadeOf(const Points &points, const Points &piece) {
  if (points.size() % piece.size() != 0)
    return false;
  for (size_t number = 0; number < points.size(); ++number) {
    size_t within = number % piece.size();
    if (points[number] != add(points[number - within], piece[within]))
      return false;
  }
  return true;
}

/// Every list of at most `length` small digits over two dimensions.
inline std::vector<Digits> listDigits(size_t length) {
  Digits choices = {Digit::replica(2), Digit::replica(3), {1, 0, 5}};
  for (int64_t extent : {2, 3, 4})
    for (int dim : {0, 1})
      for (int64_t stride : {1, 2, 3, 4})
        choices.push_back({extent, dim, stride});

  std::vector<Digits> lists = {Digits()};
  for (size_t next = 0; lists[next].size() < length; ++next)
    for (const Digit &digit : choices) {
      Digits longer = lists[next];
      longer.push_back(digit);
      lists.push_back(longer);
    }
  return lists;
}

inline std::string describe(ArrayRef<Digit> digits) {
  std::string text = "[";
  for (const Digit &digit : digits)
    text += " " + std::to_string(digit.extent) +
            (digit.isReplica() ? ":replica"
                               : ":d" + std::to_string(digit.dim) + "*" +
                                     std::to_string(digit.stride));
  return text + " ]";
}

} // namespace mlir::tile::test

#endif // TILE_UNITTESTS_LAYOUT_ENUMERATION_H
