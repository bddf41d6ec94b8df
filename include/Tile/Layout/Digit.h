//===- Digit.h - Numbers that decode to tile coordinates --------*- C++ -*-===//
//
// Every layout in Tile answers one question: which element of a tile does this
// number stand for? The number is a register, a thread or an address. It is
// written in mixed radix, fastest digit first, and each digit moves along one
// dimension of the tile:
//
//   [4:d1*2, 8:d0*1]     13 = 1 + 4 * 3  ->  column 1 * 2, row 3 * 1
//
// A replica digit moves along nothing, so numbers that differ only in it stand
// for the same element. Extents need not be powers of two.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LAYOUT_DIGIT_H
#define TILE_LAYOUT_DIGIT_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>

namespace mlir::tile {

struct Digit {
  static constexpr int kReplica = -1;
  static Digit replica(int64_t extent) { return {extent, kReplica, 0}; }

  bool isReplica() const { return dim == kReplica; }
  bool operator==(const Digit &) const = default;

  int64_t extent;
  int dim;
  int64_t stride;
};

inline llvm::hash_code hash_value(const Digit &digit) {
  return llvm::hash_combine(digit.extent, digit.dim, digit.stride);
}

using Digits = SmallVector<Digit, 6>;
using Coordinates = SmallVector<int64_t, 4>;

/// Drops unit digits and merges neighbours that continue one another. Two
/// lists decode alike exactly when their canonical forms are equal.
Digits canonicalize(ArrayRef<Digit> digits);

/// How many numbers the digits can write.
int64_t countOf(ArrayRef<Digit> digits);

/// The coordinates that `number` stands for in a tile of the given rank.
Coordinates decode(ArrayRef<Digit> digits, int64_t number, int rank);

/// The smallest number whose digits agree with `coordinates`. Parts of the
/// coordinates that no digit covers are ignored.
int64_t encode(ArrayRef<Digit> digits, ArrayRef<int64_t> coordinates);

/// One past the largest coordinate that the digits reach along `dim`.
int64_t spanOf(ArrayRef<Digit> digits, int dim);

/// Whether the digits, replicas aside, reach every element of `shape` exactly
/// once. They may reach past it.
bool coversOnce(ArrayRef<Digit> digits, ArrayRef<int64_t> shape);

/// The length of the aligned runs of numbers that are neighbours along `dim`.
int64_t runAlong(ArrayRef<Digit> digits, int dim);

/// Takes from the front of `digits` those that write `count` numbers, or else a
/// divisor of `count`. If a digit is cut, its upper part stays.
Digits take(Digits &digits, int64_t count);

/// Whether `digits` decodes the first numbers as `prefix` does, and every later
/// group of as many as a shifted copy of them.
bool startsWith(ArrayRef<Digit> digits, ArrayRef<Digit> prefix);

} // namespace mlir::tile

#endif // TILE_LAYOUT_DIGIT_H
