//===- Signs.h - Negative indices, and what they mean -----------*- C++ -*-===//
//
// A negative index may be meant to count from the end, as in Python, which Tile
// cannot do. It may also be padding, as the `i - 3` of a short convolution is.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TRANSFORMS_SOURCE_SIGNS_H
#define TILE_LIB_TRANSFORMS_SOURCE_SIGNS_H

#include "Tile/Analysis/Integers.h"

namespace mlir::tile {

/// Whether `index` is negative in every run, if each size of a tensor is a
/// whole number of tiles. That makes it a guess, which serves only to refuse a
/// program.
bool isAlwaysNegative(IntegerAnalysis &integers, const LinearForm &index);

/// Whether a longer loop or a larger size could make it positive.
bool canRise(const LinearForm &index);

/// Whether it is negative at first, in a way that no index from the end of
/// `size` elements could be.
bool isPadding(IntegerAnalysis &integers, const LinearForm &index,
               int64_t size);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SOURCE_SIGNS_H
