//===- Ownership.cpp - Which thread reaches an element of memory ----------===//

#include "Tile/Analysis/Ownership.h"
#include "Tile/Analysis/Elements.h"
#include "llvm/Support/MathExtras.h"
#include <map>
#include <numeric>

using namespace mlir;
using namespace mlir::tile;

bool tile::hasDistinctElements(Value array) {
  auto type = dyn_cast<MemRefType>(array.getType());
  if (!type || type.getLayout().isIdentity() || isa<BlockArgument>(array))
    return true;
  std::multimap<int64_t, int64_t> dims;
  for (auto [stride, size] :
       llvm::zip_equal(type.getStridesAndOffset().first, type.getShape()))
    dims.emplace(stride, size);
  int64_t span = 1;
  return llvm::all_of(dims, [&](std::pair<int64_t, int64_t> dim) {
    bool isApart = dim.first >= span;
    if (ShapedType::isDynamic(dim.second) ||
        llvm::MulOverflow(dim.first, dim.second, span))
      span = INT64_MAX;
    return isApart;
  });
}

/// Whether `value` is the same for all threads and iterations of a block.
static bool isFixed(Value value) {
  return !value.getParentBlock()->getParentOp()->getParentOfType<LaunchOp>();
}

/// The least weight, and the first multiple of the greatest that the digits do
/// not reach. Nothing if the digits overlap.
static std::optional<std::pair<int64_t, int64_t>>
findSpan(ArrayRef<int64_t> weights, ArrayRef<int64_t> extents) {
  std::multimap<int64_t, int64_t> digits;
  for (auto [weight, extent] : llvm::zip_equal(weights, extents))
    if (weight != 0 && extent > 1)
      digits.emplace(weight, extent);
  int64_t span = 1;
  for (auto [weight, extent] : digits)
    if (weight < 0 || weight % span != 0 ||
        llvm::MulOverflow(weight, extent, span))
      return std::nullopt;
  return std::pair(digits.empty() ? 1 : digits.begin()->first, span);
}

std::optional<Ownership> Ownership::find(Operation *access, Value array,
                                         FragmentLayoutAttr layout,
                                         ArrayRef<int64_t> extents,
                                         std::vector<Index> indices) {
  if (!layout || layout.getValue().hasReplicas() ||
      (isTensorType(array.getType()) && !isFixed(array)) ||
      array.getDefiningOp<SliceOp>() || !hasDistinctElements(array))
    return std::nullopt;
  for (auto [variable, extent] : llvm::enumerate(extents))
    if (extent > 1 && llvm::all_of(indices, [&](const Index &index) {
          return index.weights[variable] == 0;
        }))
      return std::nullopt;
  IntegerAnalysis integers(access, Trust::Checked);
  for (Index &index : indices) {
    auto digits = findSpan(index.weights, extents);
    if (!digits)
      return std::nullopt;
    auto [least, span] = *digits;
    // A multiple of the span changes no digit.
    llvm::erase_if(index.terms, [&](std::pair<Value, int64_t> term) {
      int64_t missingFactor = span / std::gcd(span, term.second % span);
      int64_t powerOfTwo = int64_t{1} << llvm::countr_zero<uint64_t>(span);
      return integers.getDivisor(term.first, powerOfTwo) % missingFactor == 0;
    });
    if (!llvm::all_of(llvm::make_first_range(index.terms), isFixed))
      return std::nullopt;
    index.constant = llvm::mod(index.constant, span) / least;
  }
  Ownership ownership;
  ownership.array = array;
  ownership.layout = layout;
  ownership.indices = std::move(indices);
  ownership.extents.assign(extents.begin(), extents.end());
  return ownership;
}

std::optional<Ownership> Ownership::of(ParallelOp loop, Value root) {
  std::optional<Ownership> common;
  auto visit = [&](Operation *op) -> WalkResult {
    if (!isElementAccess(op))
      return success(!isa<FenceOp>(op));
    Value array = getArrayOperand(op).get();
    if (!mayOverlap(Memory::of(array), Memory::of(root)))
      return success();
    IntegerAnalysis integers(op, Trust::Checked);
    std::vector<Index> indices;
    for (Value value : getIndices(op)) {
      LinearForm form = integers.getLinearForm(value);
      Index &index = indices.emplace_back();
      for (Value variable : loop.getBody()->getArguments()) {
        index.weights.push_back(form.terms.lookup(variable));
        form.terms.erase(variable);
      }
      index.constant = form.constant;
      llvm::append_range(index.terms, form.terms);
    }
    std::optional<Ownership> own =
        find(op, array, loop.getLayoutAttr(), loop.getExtents(), indices);
    bool agrees = own && (!common || common == own);
    common = own;
    return success(agrees);
  };
  return loop.walk(visit).wasInterrupted() ? std::nullopt : common;
}

std::optional<Ownership> Ownership::of(CopyOp copy, FragmentLayoutAttr layout,
                                       Value root) {
  Memory source = Memory::of(copy.getSource());
  if (mayOverlap(source, Memory::of(copy.getDest())))
    return std::nullopt;
  Value array = source.root == root ? copy.getSource() : copy.getDest();
  ArrayRef<int64_t> extents = copy.getTile().getType().getShape();
  std::vector<Index> indices(cast<ShapedType>(array.getType()).getRank(),
                             {Coordinates(extents.size(), 0), 0, {}});
  bool isTensor = array == copy.getTensor();
  for (size_t variable : llvm::seq(extents.size()))
    indices[isTensor ? copy.getTensorDims()[variable] : variable]
        .weights[variable] = 1;
  IntegerAnalysis integers(copy, Trust::Checked);
  if (isTensor)
    for (auto [index, first] : llvm::zip_equal(indices, copy.getOrigin())) {
      LinearForm form = integers.getLinearForm(first);
      index.constant = form.constant;
      llvm::append_range(index.terms, form.terms);
    }
  return find(copy, array, layout, extents, indices);
}
