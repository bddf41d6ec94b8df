//===- Runs.cpp - Accesses that one instruction can make ------------------===//

#include "Tile/Analysis/Runs.h"
#include "Tile/Analysis/Alignment.h"
#include "Tile/Analysis/Bundles.h"
#include "Tile/Dialect/Internals.h"
#include "llvm/ADT/StringExtras.h"
#include <numeric>

using namespace mlir;
using namespace mlir::tile;

//===----------------------------------------------------------------------===//
// Alignment
//===----------------------------------------------------------------------===//

int tile::getRunDim(Value array) {
  if (auto shared = dyn_cast<SharedType>(array.getType()))
    if (ArrayRef<Digit> digits = shared.getLayout().getValue().getDigits();
        !digits.empty())
      return digits.front().dim;
  return static_cast<int>(cast<ShapedType>(array.getType()).getRank()) - 1;
}

int64_t tile::getWidestRun(Operation *access) {
  ShapedType type = getArrayType(access);
  const Chip &chip = getChip(access);
  auto tensor = dyn_cast<MemRefType>(type);
  if (isa<FragmentType>(type) || type.getRank() == 0 ||
      (tensor && !tensor.isLastDimUnitStride()) ||
      access->getParentOfType<ParallelOp>()->isAncestor(
          getArrayOperand(access).get().getParentBlock()->getParentOp()))
    return 1;
  auto atomic = dyn_cast<AtomicOp>(access);
  bool isWideSum =
      atomic && tensor && chip.hasVectorAtomics && atomic.use_empty() &&
      atomic.getCombiner() == Combiner::Add &&
      isa<Float32Type, Float16Type, BFloat16Type>(type.getElementType());
  return !atomic || isWideSum ? elementsIn(type, chip.maxVectorBytes) : 1;
}

/// The most neighbours that the array's layout or alignment lets go together.
static int64_t getAlignedRun(Value array) {
  auto shared = dyn_cast<SharedType>(array.getType());
  if (!shared)
    return elementsIn(array.getType(), getAlignment(array));
  int dim = getRunDim(array);
  return std::gcd(shared.getDimSize(dim),
                  runAlong(shared.getLayout().getValue().getDigits(), dim));
}

/// Whether only run-time offsets, and no constant or counter, may keep `index`
/// from being a multiple of `count`. Such offsets usually are multiples.
static bool isLikelyMultiple(IntegerAnalysis &integers, Value index,
                             int64_t count) {
  LinearForm form = integers.getLinearForm(index);
  return form.constant % count == 0 &&
         llvm::all_of(form.terms, [&](std::pair<Value, int64_t> term) {
           int64_t divisor = integers.getDivisor(term.first, count);
           return divisor * (term.second % count) % count == 0 ||
                  !Counter::of(term.first);
         });
}

/// For runs of `length` values of `variable`, which lie `stride` apart and each
/// take `width` elements.
static RunAlignment findAlignment(Operation *access, int64_t width,
                                  Value variable, int64_t length,
                                  int64_t stride = 1) {
  Value array = getArrayOperand(access).get();
  int dim = getRunDim(array);
  ValueRange indices = getIndices(access);
  int64_t count = width * length;
  auto holds = [&](Trust trust, function_ref<bool(IntegerAnalysis &)> test) {
    SlopeAnalysis slopes(access, variable, length, trust, stride);
    return (length == 1 ||
            llvm::all_of(llvm::seq<int>(indices.size()),
                         [&](int each) {
                           return slopes.getSlope(indices[each]) ==
                                  (each == dim ? width : 0);
                         })) &&
           test(slopes.getIntegers());
  };
  auto isMultiple = [&](IntegerAnalysis &integers) {
    return integers.getDivisor(indices[dim], count) == count;
  };
  auto isLikely = [&](IntegerAnalysis &integers) {
    return isLikelyMultiple(integers, indices[dim], count);
  };

  bool isArrayAligned = getAlignedRun(array) % count == 0;
  if (isArrayAligned && holds(Trust::Assumptions, isMultiple))
    return isa<LoadOp>(access) || !holds(Trust::Checked, isMultiple)
               ? RunAlignment::Assumed
               : RunAlignment::Proven;
  // Nothing is known of an address that the kernel reads or is given.
  bool mayBeAligned = isa<MemRefType>(array.getType()) &&
                      (isArrayAligned || array.getDefiningOp<TensorAtOp>());
  return mayBeAligned && holds(Trust::NoOverflow, isLikely)
             ? RunAlignment::Tested
             : RunAlignment::Unlikely;
}

RunAlignment tile::findRunAlignment(Operation *access, int64_t width) {
  Block *body = access->getParentOfType<ParallelOp>().getBody();
  return findAlignment(access, width, body->getArgument(0), /*length=*/1);
}

//===----------------------------------------------------------------------===//
// Runs of iterations
//===----------------------------------------------------------------------===//

/// How many neighbouring iterations load one element, as two do with `j / 2`.
static int64_t countRepeats(Operation *access, Value variable, int64_t extent) {
  auto repeats = [&](int64_t count) {
    SlopeAnalysis slopes(access, variable, count);
    return llvm::all_of(getIndices(access), [&](Value index) {
      return slopes.getSlope(index) == 0;
    });
  };
  int64_t count = 1;
  if (isa<LoadOp>(access))
    while (extent % (2 * count) == 0 && repeats(2 * count))
      count *= 2;
  return count;
}

RunShape RunShape::of(Operation *access, int64_t width, RunAlignment least) {
  auto loop = access->getParentOfType<ParallelOp>();
  if (!loop || !isElementAccess(access))
    return {};
  int64_t longest = getWidestRun(access) / width;
  int64_t step = 1;
  for (const Digit &digit : loop.getLayoutAttr().getValue().getRegisters()) {
    Value variable = loop.getBody()->getArgument(digit.dim);
    int64_t extent = digit.stride == 1
                         ? std::gcd(digit.extent, loop.getExtents()[digit.dim])
                         : 1;
    int64_t stride =
        step == 1 && longest > 1 ? countRepeats(access, variable, extent) : 1;
    for (int64_t length = std::gcd(extent / stride, longest); length > 1;
         length /= 2)
      if (RunAlignment found =
              findAlignment(access, width, variable, length, stride);
          found >= least)
        return {length, step * stride, found};
    step *= digit.extent;
  }
  return {1, 1,
          width == 1 ? RunAlignment::Proven : findRunAlignment(access, width)};
}

std::string tile::explainShortRun(Operation *access) {
  auto loop = access->getParentOfType<ParallelOp>();
  Value tensor = getArrayOperand(access).get();
  int64_t length = RunShape::of(access, 1, RunAlignment::Assumed).length;
  int64_t bytes = bytesOf(tensor.getType(), length);
  if (!loop || bytes >= getChip(access).maxVectorBytes)
    return {};
  const FragmentLayout &layout = loop.getLayoutAttr().getValue();
  if (layout.getRegisterCount() == length)
    return {};
  if (llvm::any_of(Bundle::findAll(*access->getBlock()),
                   [&](const Bundle &bundle) {
                     return llvm::is_contained(bundle.members, access);
                   }))
    return {};
  if (bytes >= getAlignment(tensor))
    return "the tensor's rows are known to be aligned only to " +
           llvm::itostr(getAlignment(tensor)) + " bytes";
  auto rises = [&](Value variable, int64_t run) {
    return SlopeAnalysis(access, variable, run)
               .getSlope(getIndices(access).back()) == 1;
  };
  if (llvm::none_of(loop.getBody()->getArguments(),
                    [&](BlockArgument variable) { return rises(variable, 2); }))
    return "its last index is not known to rise by one with a variable of the "
           "loop";
  bool holdsMore = llvm::any_of(layout.getRegisters(), [&](const Digit &digit) {
    return digit.stride == 1 && digit.extent % (2 * length) == 0 &&
           rises(loop.getBody()->getArgument(digit.dim), 2 * length);
  });
  return holdsMore ? "a thread's neighbours in a row are not known to start "
                     "at a multiple of " +
                         llvm::itostr(2 * length)
                   : "a thread has no more neighbours in a row of the tensor";
}
