//===- Checks.cpp - Checks of a program's arguments -----------------------===//

#include "Tile/Runtime/Calls.h"
#include "Tile/Runtime/Status.h"
#include "Tile/Runtime/Tensor.h"

#include <algorithm>

using namespace mlir;
using namespace mlir::tile;

static void refuse(const char *name, const std::string &reason) {
  fail(std::string("argument '") + name + "' " + reason);
}

static bool hasSizes(const TileTensor &tensor, std::span<const int64_t> sizes) {
  return std::ranges::equal(getSizes(tensor), sizes,
                            [](int64_t found, int64_t wanted) {
                              return wanted < 0 || found == wanted;
                            });
}

/// A stride matters only along a dimension that has a second element.
static void checkStrides(const char *name, const TileTensor &tensor,
                         const int64_t *strides) {
  int64_t dense = 1;
  for (int dim = tensor.rank - 1; dim >= 0; dense *= tensor.sizes[dim--]) {
    int64_t found = tensor.strides[dim];
    int64_t wanted = strides ? strides[dim] : dense;
    if (tensor.sizes[dim] == 1 || (wanted < 0 ? found >= 0 : found == wanted))
      continue;
    std::string fault = "has stride " + std::to_string(found) +
                        " in dimension " + std::to_string(dim);
    if (!strides)
      return refuse(name, "must be contiguous and row-major, but " + fault);
    return refuse(name, fault + (wanted < 0 ? ", but no stride may be negative"
                                            : ", but its type gives " +
                                                  std::to_string(wanted)));
  }
}

void tile::tileCheckTensor(const char *name, const TileTensor *tensor,
                           int64_t type, int64_t rank, const int64_t *sizes,
                           const int64_t *strides) {
  if (tensor->type != type)
    return refuse(name, std::string("must hold ") + getTypeName(type) +
                            ", found " + getTypeName(tensor->type));
  if (tensor->rank != rank)
    return refuse(name, "must have rank " + std::to_string(rank) + ", found " +
                            std::to_string(tensor->rank));
  for (int64_t size : getSizes(*tensor))
    if (size < 0)
      return refuse(name, "has a negative size, " + std::to_string(size));
  std::span<const int64_t> wanted(sizes, rank);
  if (!hasSizes(*tensor, wanted))
    return refuse(name, "must be " + describeShape(wanted) + ", found " +
                            describeShape(getSizes(*tensor)));
  if (std::ranges::count(getSizes(*tensor), 0) != 0)
    return;
  checkStrides(name, *tensor, strides);
  if (getSpanBytes(*tensor) < 0)
    return refuse(name, "does not fit the address space");
  if (!tensor->data ||
      reinterpret_cast<uintptr_t>(tensor->data) % getTypeBytes(type) != 0)
    return refuse(name, "needs an address that is a multiple of its element's "
                        "size, and not null");
}

void tile::tileCheckEqualSizes(const char *size, const char *firstName,
                               const TileTensor *first, int64_t firstDim,
                               const char *secondName, const TileTensor *second,
                               int64_t secondDim) {
  auto describe = [](const char *name, const TileTensor *tensor, int64_t dim) {
    return std::to_string(tensor->sizes[dim]) + " in dimension " +
           std::to_string(dim) + " of '" + name + "'";
  };
  if (first->sizes[firstDim] != second->sizes[secondDim])
    fail(std::string("sizes disagree: ") + size + " is " +
         describe(firstName, first, firstDim) + " but " +
         describe(secondName, second, secondDim));
}

void tile::tileCheckWritable(const char *name, const TileTensor *tensor) {
  if (hasFailed() || getSpanBytes(*tensor) == 0)
    return;
  std::array<std::pair<int64_t, int64_t>, TILE_MAX_RANK> dims{};
  for (int dim = 0; dim < tensor->rank; ++dim)
    dims[dim] = {tensor->strides[dim], tensor->sizes[dim]};
  std::ranges::sort(dims);
  int64_t span = 1;
  for (auto [stride, size] : dims) {
    if (size <= 1)
      continue;
    if (stride < span)
      return refuse(name,
                    "is written, but its strides let its elements overlap");
    span += stride * (size - 1);
  }
}

void tile::tileCheckDisjoint(const char *writtenName, const TileTensor *written,
                             const char *otherName, const TileTensor *other) {
  if (hasFailed())
    return;
  auto start = [](const TileTensor *tensor) {
    return reinterpret_cast<uintptr_t>(tensor->data);
  };
  auto end = [&](const TileTensor *tensor) {
    return start(tensor) + getSpanBytes(*tensor);
  };
  if (std::max(start(written), start(other)) <
      std::min(end(written), end(other)))
    refuse(writtenName,
           std::string("is written, but its addresses overlap those of '") +
               otherName + "'");
}

void tile::tileCheckAlignment(const char *name, const TileTensor *tensor,
                              int64_t bytes) {
  if (tileGetAlignment(tensor) < bytes)
    refuse(name, "must have dense rows that start and end at multiples of " +
                     std::to_string(bytes) + " bytes");
}

void tile::tileCheckDivision(const char *where, int64_t isUndefined) {
  if (isUndefined)
    fail(std::string("an integer division at ") + where +
         " has a divisor of zero, or overflows");
}

void tile::tileCheckAssertion(const char *where, const char *text,
                              int64_t holds) {
  if (!holds)
    fail(std::string("the assertion at ") + where + " is false: " + text);
}
