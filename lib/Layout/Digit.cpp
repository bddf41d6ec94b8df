//===- Digit.cpp - Numbers that decode to tile coordinates ----------------===//

#include "Tile/Layout/Digit.h"

#include "Tile/Support/Assert.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

Digits tile::canonicalize(ArrayRef<Digit> digits) {
  Digits result;
  for (const Digit &digit : digits) {
    if (digit.extent == 1)
      continue;
    bool continues =
        !result.empty() && result.back().dim == digit.dim &&
        result.back().extent * result.back().stride == digit.stride;
    if (continues)
      result.back().extent *= digit.extent;
    else
      result.push_back(digit);
  }
  return result;
}

int64_t tile::countOf(ArrayRef<Digit> digits) {
  int64_t count = 1;
  for (const Digit &digit : digits)
    count *= digit.extent;
  return count;
}

Coordinates tile::decode(ArrayRef<Digit> digits, int64_t number, int rank) {
  Coordinates coordinates(rank, 0);
  for (const Digit &digit : digits) {
    TILE_ASSERT(digit.dim < rank, "a digit moves along a missing dimension");
    if (!digit.isReplica())
      coordinates[digit.dim] += number % digit.extent * digit.stride;
    number /= digit.extent;
  }
  return coordinates;
}

int64_t tile::encode(ArrayRef<Digit> digits, ArrayRef<int64_t> coordinates) {
  int64_t number = 0;
  int64_t weight = 1;
  for (const Digit &digit : digits) {
    TILE_ASSERT(digit.dim < std::ssize(coordinates),
                "a digit moves along a missing dimension");
    if (!digit.isReplica())
      number += coordinates[digit.dim] / digit.stride % digit.extent * weight;
    weight *= digit.extent;
  }
  return number;
}

int64_t tile::spanOf(ArrayRef<Digit> digits, int dim) {
  int64_t span = 1;
  for (const Digit &digit : digits)
    if (digit.dim == dim)
      span += (digit.extent - 1) * digit.stride;
  return span;
}

bool tile::coversOnce(ArrayRef<Digit> digits, ArrayRef<int64_t> shape) {
  Digits sorted(digits);
  llvm::sort(sorted, [](const Digit &lhs, const Digit &rhs) {
    return lhs.stride < rhs.stride;
  });
  Coordinates covered(shape.size(), 1);
  for (const Digit &digit : sorted) {
    if (digit.isReplica() || digit.extent == 1)
      continue;
    if (digit.dim >= std::ssize(shape) || digit.stride != covered[digit.dim] ||
        llvm::MulOverflow(digit.stride, digit.extent, covered[digit.dim]))
      return false;
  }
  return llvm::equal(covered, shape, std::greater_equal<>());
}

int64_t tile::runAlong(ArrayRef<Digit> digits, int dim) {
  bool leads = !digits.empty() && digits[0].dim == dim && digits[0].stride == 1;
  return leads ? digits[0].extent : 1;
}

bool tile::startsWith(ArrayRef<Digit> digits, ArrayRef<Digit> prefix) {
  if (prefix.empty())
    return true;
  if (digits.size() < prefix.size())
    return false;
  size_t last = prefix.size() - 1;
  return digits.take_front(last) == prefix.take_front(last) &&
         digits[last].dim == prefix[last].dim &&
         digits[last].stride == prefix[last].stride &&
         digits[last].extent % prefix[last].extent == 0;
}

Digits tile::take(Digits &digits, int64_t count) {
  TILE_ASSERT(count >= 1, "digits write at least one number");
  Digits taken;
  for (Digit &digit : digits) {
    int64_t part = std::gcd(digit.extent, count);
    taken.push_back({part, digit.dim, digit.stride});
    digit = {digit.extent / part, digit.dim, digit.stride * part};
    count /= part;
  }
  digits = canonicalize(digits);
  return canonicalize(taken);
}
