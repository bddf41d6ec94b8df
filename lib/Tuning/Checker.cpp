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

llvm::Error tile::checkWorth(ArrayRef<HostTensor> expected) {
  auto given = llvm::make_filter_range(
      expected, [](const HostTensor &each) { return bool(each); });
  if (given.empty() || !llvm::all_of(given, isAllNaN))
    return llvm::Error::success();
  return makeError("every output is NaN or never written, so a check would "
                   "prove nothing; give other inputs");
}

bool tile::readsOnlyZeros(const Signature &signature,
                          const Workload &workload) {
  bool readsAny = false;
  bool isZero = true;
  for (auto [argument, tensor] : llvm::zip(signature, workload.checked)) {
    if (!argument.isRead || !tensor.holdsFloats() || argument.isScalar())
      continue;
    readsAny |= !tensor.getBytes().empty();
    isZero = isZero && llvm::all_of(tensor.getBytes(), std::logical_not());
  }
  return readsAny && isZero;
}

llvm::Error Checker::adopt(std::vector<HostTensor> results,
                           const Findings &findings, std::string name) {
  if (llvm::Error error = checkWorth(results))
    return error;
  baseline = std::move(results);
  peer = std::move(name);
  peerRounding = findings.rounding;
  return llvm::Error::success();
}

std::string Checker::compare(ArrayRef<HostTensor> results,
                             const Findings &findings,
                             function_ref<bool(size_t)> isInput) const {
  Rounding rounding = findings.rounding.epsilon < peerRounding.epsilon
                          ? peerRounding
                          : findings.rounding;
  for (auto [index, argument, given, result, expected] :
       llvm::enumerate(findings.interface.signature, workload.checked, results,
                       peer.empty() ? workload.expected : baseline)) {
    const HostTensor &found = result ? result : given;
    std::string mismatch;
    if (expected && peer.empty())
      mismatch = findMismatch(argument.name, found, expected, "the reference",
                              rounding, options.tolerance);
    else if (expected)
      mismatch = findMismatch(argument.name, found, expected, peer, rounding);
    else if (result && (!peer.empty() || isInput(index)))
      mismatch = findMismatch(argument.name, found, given, "the input", {});
    if (!mismatch.empty())
      return mismatch;
  }
  return options.judge && peer.empty() ? options.judge(number, results) : "";
}
