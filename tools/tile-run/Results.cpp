//===- Results.cpp - Summing up and comparing outputs ---------------------===//

#include "Results.h"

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

  int64_t count = 0;
  int64_t others = 0;
  double least = INFINITY;
  double most = -INFINITY;
  double sum = 0;
  double squares = 0;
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

llvm::Error tile::compare(StringRef name, const HostTensor &found,
                          const HostTensor &expected,
                          const Rounding &rounding) {
  double scale = 0;
  if (!rounding.isExact) {
    Statistics statistics(expected);
    scale =
        std::sqrt(statistics.squares /
                  static_cast<double>(std::max<int64_t>(statistics.count, 1)));
  }
  auto agree = [&](double got, double wanted) {
    if (!std::isfinite(wanted))
      return std::isnan(wanted) ? std::isnan(got) : got == wanted;
    return std::fabs(got - wanted) <= rounding.getBound(wanted, scale);
  };

  int64_t count = 0;
  int64_t mismatches = 0;
  std::string first;
  expected.forEach([&](int64_t offset) {
    int64_t number = count++;
    if (found.getBits(offset) == expected.getBits(offset))
      return;
    double got = found.decode(found.getBits(offset));
    double wanted = expected.decode(expected.getBits(offset));
    if ((!expected.holdsFloats() || !agree(got, wanted)) && mismatches++ == 0)
      first = name.str() + describePosition(expected.getShape(), number) +
              " is " + describe(got) + ", not " + describe(wanted);
  });
  if (mismatches == 0)
    return llvm::Error::success();
  return makeError(llvm::formatv(
      "check failed: {0} of {1} elements differ from the reference; {2}",
      mismatches, count, first));
}
