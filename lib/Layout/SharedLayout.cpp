//===- SharedLayout.cpp - Where each element lies in memory ---------------===//

#include "Tile/Layout/SharedLayout.h"

#include "Tile/Support/Assert.h"
#include "llvm/ADT/STLExtras.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

SharedLayout SharedLayout::boxed(ArrayRef<int64_t> shape, int64_t width,
                                 int64_t swizzleBytes) {
  TILE_ASSERT(width >= 1 && shape.back() % width == 0,
              "boxes must tile the rows");
  int last = static_cast<int>(shape.size()) - 1;
  Digits digits = {{width, last, 1}};
  for (int dim = last - 1; dim >= 0; --dim)
    digits.push_back({shape[dim], dim, 1});
  digits.push_back({shape[last] / width, last, width});
  return {digits, swizzleBytes};
}

SharedLayout SharedLayout::swizzled(ArrayRef<int64_t> shape,
                                    int64_t elementBits, int64_t columnStep) {
  int64_t span = std::gcd(columnStep * elementBits, 8 * kLineBytes) / 8;
  if (span < kChunkBytes ||
      llvm::product_of(shape.drop_back()) % kSwizzleRows != 0)
    return boxed(shape, shape.back(), 0);
  return boxed(shape, 8 * span / elementBits, span == kChunkBytes ? 0 : span);
}

bool SharedLayout::isValidFor(ArrayRef<int64_t> shape) const {
  return llvm::none_of(digits, std::mem_fn(&Digit::isReplica)) &&
         coversOnce(digits, shape) && isSwizzle(swizzleBytes);
}

int64_t SharedLayout::getAlignment() const {
  return std::max(kLineBytes, kSwizzleRows * swizzleBytes);
}

int64_t SharedLayout::getPeriod(int dim, int64_t elementBits) const {
  int64_t swizzlePeriod = 8 * (swizzleBytes ? kSwizzleRows * swizzleBytes : 1);
  int64_t period = 1;
  int64_t weight = elementBits;
  int64_t widest = 0;
  for (const Digit &digit : digits) {
    // Only the digit with the widest stride carries into no other.
    if (digit.dim == dim && digit.stride > widest) {
      widest = digit.stride;
      period = widest * (swizzlePeriod / std::gcd(swizzlePeriod, weight));
    }
    weight *= digit.extent;
  }
  return period;
}

Coordinates SharedLayout::getLeadingBox(ArrayRef<int64_t> shape,
                                        int64_t maxSide) const {
  Coordinates box(shape.size(), 1);
  auto previousDim = static_cast<int>(shape.size());
  for (const Digit &digit : digits) {
    if (digit.dim >= previousDim || digit.stride != 1)
      break;
    int64_t extent = std::gcd(digit.extent, shape[digit.dim]);
    int64_t side = std::min(extent, maxSide);
    while (extent % side != 0)
      --side;
    box[digit.dim] = side;
    if (side != digit.extent)
      break;
    previousDim = digit.dim;
  }
  return box;
}
