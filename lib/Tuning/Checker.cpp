//===- Checker.cpp - Whether a candidate's results are right --------------===//

#include "Checker.h"

using namespace mlir;
using namespace mlir::tile;

/// Whether it has elements, and all are NaN.
static bool isAllNaN(const HostTensor &tensor) {
  bool hasNumber = false;
  tensor.forEach([&](int64_t offset) {
    hasNumber = hasNumber || !std::isnan(tensor.decode(tensor.getBits(offset)));
  });
  return !hasNumber && !tensor.getBytes().empty();
}

llvm::Error Checker::adopt(std::vector<HostTensor> results,
                           const Findings &findings, std::string name) {
  auto written = llvm::make_filter_range(
      results, [](const HostTensor &each) { return bool(each); });
  if (!written.empty() && llvm::all_of(written, isAllNaN))
    return makeError("every output is NaN or never written, so a check would "
                     "prove nothing; give other inputs");
  baseline = std::move(results);
  peer = std::move(name);
  epsilon = findings.rounding.epsilon;
  return llvm::Error::success();
}

std::string Checker::compare(ArrayRef<HostTensor> results,
                             const Findings &findings) const {
  if (options.judge && peer.empty())
    return options.judge(number, results);
  Rounding rounding = findings.rounding;
  rounding.epsilon = std::max(rounding.epsilon, epsilon);
  for (auto [argument, given, result, expected] :
       llvm::zip_equal(findings.interface.signature, workload.checked, results,
                       peer.empty() ? workload.expected : baseline)) {
    if (!expected && (peer.empty() || !result))
      continue;
    std::string mismatch =
        peer.empty()
            ? findMismatch(argument.name, result ? result : given, expected,
                           "the reference", rounding, options.tolerance)
            : findMismatch(argument.name, result ? result : given,
                           expected ? expected : given, peer, rounding);
    if (!mismatch.empty())
      return mismatch;
  }
  return {};
}
