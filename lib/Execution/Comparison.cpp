//===- Comparison.cpp - Summing up and comparing outputs ------------------===//

#include "Tile/Execution/Comparison.h"

#include "Tile/Runtime/Tensor.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;

namespace {
/// Of the finite elements, but for `others`.
struct Statistics {
  explicit Statistics(const HostTensor &tensor) {
    tensor.forEach([&](int64_t offset) {
      double value = tensor.decode(tensor.getBits(offset));
      if (!std::isfinite(value)) {
        ++others;
        return;
      }
      ++count;
      least = std::min(least, value);
      most = std::max(most, value);
      sum += value;
      squares += value * value;
    });
  }

  double getRms() const {
    return std::sqrt(squares / std::max<int64_t>(count, 1));
  }

  int64_t count = 0;
  int64_t others = 0;
  double least = INFINITY;
  double most = -INFINITY;
  double sum = 0;
  double squares = 0;
};

/// How many elements differ, and the first of them.
struct Differences {
  void add(int64_t number, double got, double wanted) {
    if (count++ == 0)
      std::tie(first, found, expected) = std::tuple(number, got, wanted);
  }

  int64_t count = 0;
  int64_t first = 0;
  double found = 0;
  double expected = 0;
};
} // namespace

static std::string describe(double value) {
  std::string text;
  llvm::raw_string_ostream(text) << llvm::format("%.9g", value);
  return text;
}

std::string tile::summarize(const HostTensor &tensor) {
  Statistics statistics(tensor);
  std::string text = describeShape(getSizes(tensor.get())) + "x" +
                     getTypeName(tensor.get().type);
  if (statistics.count != 0)
    text += " from " + describe(statistics.least) + " to " +
            describe(statistics.most) + ", sum " + describe(statistics.sum);
  if (statistics.others != 0)
    text += llvm::formatv(", with {0} not finite or never written",
                          statistics.others);
  return text;
}

static std::string describePosition(ArrayRef<int64_t> shape, int64_t number) {
  SmallVector<std::string> indices(shape.size());
  for (size_t dim = shape.size(); dim-- > 0; number /= shape[dim])
    indices[dim] = llvm::itostr(number % shape[dim]);
  return "[" + llvm::join(indices, ", ") + "]";
}

/// The largest finite magnitude in each row.
static std::vector<double> findPeaks(const HostTensor &tensor,
                                     int64_t rowLength) {
  std::vector<double> peaks;
  int64_t number = 0;
  tensor.forEach([&](int64_t offset) {
    if (number++ % rowLength == 0)
      peaks.push_back(0);
    if (double value = tensor.decode(tensor.getBits(offset));
        std::isfinite(value))
      peaks.back() = std::max(peaks.back(), std::fabs(value));
  });
  return peaks;
}

std::string tile::findMismatch(StringRef name, const HostTensor &found,
                               const HostTensor &expected, StringRef peer,
                               const Rounding &rounding,
                               const Tolerance &tolerance) {
  if (llvm::toStringRef(found.getBytes()) ==
      llvm::toStringRef(expected.getBytes()))
    return {};
  double scale = rounding.isExact ? 0 : Statistics(expected).getRms();
  bool holdsFloats = expected.holdsFloats();

  int64_t rowLength =
      expected.getShape().empty() ? 1 : expected.getShape().back();
  std::vector<double> peaks = findPeaks(expected, rowLength);

  int64_t count = 0;
  double squares = 0;
  Differences outliers;
  Differences mismatches;
  expected.forEach([&](int64_t offset) {
    int64_t number = count++;
    if (found.getBits(offset) == expected.getBits(offset))
      return;
    double got = found.decode(found.getBits(offset));
    double wanted = expected.decode(expected.getBits(offset));
    if (!std::isfinite(wanted)) {
      if (!std::isnan(wanted) || !std::isnan(got))
        mismatches.add(number, got, wanted);
      return;
    }
    // Large integers that differ may still decode alike.
    double gap = std::max<double>(std::fabs(got - wanted), !holdsFloats);
    if (gap <= tolerance.absolute + tolerance.relative * std::fabs(wanted))
      return;
    squares += gap * gap;
    bool isRounded =
        holdsFloats &&
        gap <= rounding.getBound(wanted, scale, peaks[number / rowLength]);
    (isRounded ? outliers : mismatches).add(number, got, wanted);
  });
  bool isBiased = rounding.spread != 0 &&
                  squares > count * std::pow(rounding.spread * scale, 2);
  if (mismatches.count == 0 && !isBiased &&
      outliers.count <= tolerance.outliers * count)
    return {};
  const Differences &worst = mismatches.count == 0 ? outliers : mismatches;
  return llvm::formatv("{0} of {1} elements differ from {2}; {3}{4} is {5}, "
                       "not {6}",
                       worst.count, count, peer, name,
                       describePosition(expected.getShape(), worst.first),
                       describe(worst.found), describe(worst.expected));
}
