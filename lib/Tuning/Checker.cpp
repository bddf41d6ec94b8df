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

/// Whether `more` has written elements that `less` has left as they were given,
/// and agrees with it on all the others.
bool Checker::writesMore(ArrayRef<HostTensor> more,
                         ArrayRef<HostTensor> less) const {
  bool hasMore = false;
  for (auto [given, own, other] :
       llvm::zip_equal(workload.checked, more, less)) {
    std::optional<HostTensor> filled =
        expectedToOptional((other ? other : given).clone());
    if (!filled || (other && !own))
      return false;
    if (!own)
      continue;
    given.forEach([&](int64_t offset) {
      uint64_t bits = own.getBits(offset);
      if (filled->getBits(offset) == given.getBits(offset) &&
          bits != given.getBits(offset)) {
        filled->setBits(offset, bits);
        hasMore = true;
      }
    });
    if (!findMismatch("", own, *filled, "", peerRounding).empty())
      return false;
  }
  return hasMore;
}

bool Checker::hasGap(ArrayRef<HostTensor> results,
                     const Signature &signature) const {
  bool isFound = false;
  for (auto [argument, given, result] :
       llvm::zip(signature, workload.checked, results)) {
    // What is updated in place often keeps its value, but rarely to its end.
    bool isLastKept = false;
    if (result)
      given.forEach([&](int64_t offset) {
        isLastKept = result.getBits(offset) == given.getBits(offset);
        isFound |= isLastKept && !argument.isRead;
      });
    isFound |= isLastKept;
  }
  return isFound;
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
