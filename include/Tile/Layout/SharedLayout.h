//===- SharedLayout.h - Where each element lies in memory -------*- C++ -*-===//
//
// The digits decode an element's offset. A 128x128 f16 tile that is stored as
// two boxes of 64 columns, each 128 bytes wide, is
//
//   [64:d1*1, 128:d0*1, 2:d1*64]      swizzle = 128
//
// The swizzle then permutes the 16-byte chunks within each span of that many
// bytes, by XOR with the number of the 128-byte line. A column of chunks thus
// touches every bank. TMA and wgmma apply the same permutation.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LAYOUT_SHAREDLAYOUT_H
#define TILE_LAYOUT_SHAREDLAYOUT_H

#include "Tile/Layout/Digit.h"

namespace mlir::tile {

class SharedLayout {
public:
  /// The unit that a swizzle moves.
  static constexpr int64_t kChunkBytes = 16;
  /// One pass over all banks, and the widest swizzle.
  static constexpr int64_t kLineBytes = 128;
  static constexpr int64_t kBankBytes = 4;
  static constexpr int64_t kBanks = kLineBytes / kBankBytes;
  /// A swizzle repeats after this many spans.
  static constexpr int64_t kSwizzleRows = 8;

  static bool isSwizzle(int64_t bytes) {
    return bytes == 0 || bytes == 32 || bytes == 64 || bytes == kLineBytes;
  }

  SharedLayout() = default;
  SharedLayout(ArrayRef<Digit> digits, int64_t swizzleBytes)
      : digits(canonicalize(digits)), swizzleBytes(swizzleBytes) {}

  /// Row-major boxes of `width` columns, one after another.
  static SharedLayout boxed(ArrayRef<int64_t> shape, int64_t width,
                            int64_t swizzleBytes);

  /// Swizzled boxes, as wide as possible while their width divides
  /// `columnStep`. Plain row-major if the tile cannot be cut so.
  static SharedLayout swizzled(ArrayRef<int64_t> shape, int64_t elementBits,
                               int64_t columnStep);

  ArrayRef<Digit> getDigits() const { return digits; }
  /// 32, 64 or 128, or 0 for no swizzle.
  int64_t getSwizzleBytes() const { return swizzleBytes; }

  bool isValidFor(ArrayRef<int64_t> shape) const;
  /// The alignment of the tile's first byte.
  int64_t getAlignment() const;

  /// An element's offset in bytes, before the swizzle. TMA and wgmma take this
  /// offset, since they apply the swizzle themselves.
  int64_t getPlainOffset(ArrayRef<int64_t> coordinates,
                         int64_t elementBits) const {
    return encode(digits, coordinates) * elementBits / 8;
  }
  /// The same after the swizzle.
  int64_t getOffset(ArrayRef<int64_t> coordinates, int64_t elementBits) const {
    int64_t offset = getPlainOffset(coordinates, elementBits);
    return offset ^ (offset / kSwizzleRows & getSwizzleMask());
  }
  /// The swizzle is `offset ^ ((offset / kSwizzleRows) & getSwizzleMask())`.
  int64_t getSwizzleMask() const {
    return swizzleBytes ? swizzleBytes - kChunkBytes : 0;
  }

  /// The least step along `dim` that moves every element by the same bytes,
  /// whatever the swizzle.
  int64_t getPeriod(int dim, int64_t elementBits) const;

  /// The extents of the largest leading piece that is a dense row-major box
  /// with no side above `maxSide`. Copies of it tile both the layout and
  /// `shape`, which may be a part of it.
  Coordinates getLeadingBox(ArrayRef<int64_t> shape, int64_t maxSide) const;

  bool operator==(const SharedLayout &) const = default;

private:
  Digits digits;
  int64_t swizzleBytes = 0;
};

inline llvm::hash_code hash_value(const SharedLayout &layout) {
  return llvm::hash_combine(layout.getDigits(), layout.getSwizzleBytes());
}

} // namespace mlir::tile

#endif // TILE_LAYOUT_SHAREDLAYOUT_H
