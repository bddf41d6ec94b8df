//===- Owners.h - A layout as a table of threads ----------------*- C++ -*-===//
//
// A table can state any layout, but the compiler works with digits. It says
// nothing of registers, since no program can tell which one holds an element.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LAYOUT_OWNERS_H
#define TILE_LAYOUT_OWNERS_H

#include "Tile/Layout/FragmentLayout.h"

#include <optional>

namespace mlir::tile {

struct Owners {
  /// Whether element n, in row-major order, is on thread n modulo `count`.
  bool isCyclic(int64_t count) const;

  /// The layout that gives each element these threads, if the digits of a
  /// thread's number are digits of the indices.
  std::optional<FragmentLayout> findLayout() const;

  SmallVector<int64_t> shape;
  int64_t replicas;
  /// For each element in row-major order, the thread of each replica.
  SmallVector<int32_t> threads;
};

/// The same layout on `count` threads, of which the further ones lie past the
/// last element.
std::optional<FragmentLayout> padThreads(const FragmentLayout &layout,
                                         int64_t count);

} // namespace mlir::tile

#endif // TILE_LAYOUT_OWNERS_H
