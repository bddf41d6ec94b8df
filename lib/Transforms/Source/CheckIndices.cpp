//===- CheckIndices.cpp - Refuse indices that must be mistakes ------------===//

#include "Signs.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CHECKINDICESPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// The selections that can discard what `load` has read. Nothing if it has
/// another use.
static std::optional<SmallVector<arith::SelectOp>>
findDiscardingChoices(Operation *load) {
  SmallVector<arith::SelectOp> choices;
  SetVector<Operation *> reached;
  reached.insert(load);
  for (size_t next = 0; next < reached.size(); ++next)
    for (OpOperand &use : reached[next]->getUses()) {
      Operation *user = use.getOwner();
      if (auto choice = dyn_cast<arith::SelectOp>(user);
          choice && use.getOperandNumber() != 0)
        choices.push_back(choice);
      else if (isa<LoadOp>(user) ||
               (isPure(user) && user->getNumResults() != 0))
        reached.insert(user);
      else
        return std::nullopt;
    }
  return choices;
}

/// The counters, arguments, sizes and loaded values that `roots` are computed
/// from. Adds the conditions of the selections on the way to `tests`, if given.
static SetVector<Value> listVariables(ArrayRef<Value> roots,
                                      SmallVector<Value> *tests = nullptr) {
  SetVector<Value> sources(llvm::from_range, roots);
  SetVector<Value> variables;
  for (size_t next = 0; next < sources.size(); ++next) {
    Operation *op = sources[next].getDefiningOp();
    if (!op || !isa_and_present<arith::ArithDialect>(op->getDialect())) {
      variables.insert(sources[next]);
      continue;
    }
    if (tests && isa<arith::SelectOp>(op))
      tests->push_back(op->getOperand(0));
    sources.insert_range(op->getOperands());
  }
  return variables;
}

namespace {
class IndexChecker {
public:
  explicit IndexChecker(SimtOp simt)
      : simt(simt), integers(simt, Trust::Checked) {}

  LogicalResult run() {
    SmallVector<Operation *> ops = collect<Operation *>(simt);
    for (StoreOp store : collect<StoreOp>(simt))
      growToHold(store);
    for (Operation *op : ops)
      if (isElementAccess(op))
        checkRanges(op);
    for (Operation *op : ops)
      if (failed(checkSigns(op, ops)))
        return failure();
    return success();
  }

private:
  bool isConstant(OpFoldResult bound) {
    return isa<Attribute>(bound) ||
           integers.getRange(cast<Value>(bound)).isSingleElement();
  }

  /// Whether `value` is a loop's counter that takes both ends of its range.
  bool hasConstantBounds(Value value) {
    std::optional<Counter> counter = Counter::of(value);
    return counter &&
           simt->isProperAncestor(value.getParentBlock()->getParentOp()) &&
           llvm::all_of(ArrayRef{counter->first, counter->end, counter->step},
                        [&](OpFoldResult bound) { return isConstant(bound); });
  }

  bool isAlwaysRun(Operation *access) {
    for (Operation *op = access->getParentOp(); op != simt;
         op = op->getParentOp())
      if (isa<scf::IfOp, scf::WhileOp>(op) ||
          (isa<scf::ForOp, PipelinedOp>(op) &&
           integers.getRange(op->getOperand(0))
               .icmp(llvm::CmpInst::ICMP_SGE,
                     integers.getRange(op->getOperand(1)))))
        return false;
    return !isa<LoadOp>(access) || !findDiscardingChoices(access);
  }

  /// A value of `index` outside [0, `extent`) that some iteration is sure to
  /// give.
  std::optional<APInt> findValueOutside(Value index, int64_t extent) {
    LinearForm form = integers.getLinearForm(index);
    if (!llvm::all_of(form.terms.keys(),
                      [&](Value term) { return hasConstantBounds(term); }))
      return std::nullopt;
    llvm::ConstantRange range = integers.getRange(form);
    if (range.getSignedMin().isNegative())
      return range.getSignedMin();
    return range.getSignedMax().sge(extent)
               ? std::optional(range.getSignedMax())
               : std::nullopt;
  }

  /// In TileLang, a fragment has a register for each iteration that stores to
  /// it, whatever its shape says, and kernels rely on that.
  void growToHold(StoreOp store) {
    auto fragment = store.getArray().getDefiningOp<FragmentOp>();
    if (!fragment || fragment.getType().getLayout())
      return;
    FragmentType type = fragment.getType();
    SmallVector<int64_t> shape(type.getShape());
    auto loop = store->getParentOfType<ParallelOp>();
    for (auto [index, extent] : llvm::zip_equal(store.getIndices(), shape))
      if (auto variable = dyn_cast<BlockArgument>(index);
          variable && loop && variable.getOwner() == loop.getBody())
        extent = std::max(extent, loop.getExtents()[variable.getArgNumber()]);
    if (shape == type.getShape() || !isAlwaysRun(store))
      return;

    emitWarning(store.getLoc())
        << "this stores outside " << describeArray(fragment, "a fragment")
        << " of shape [" << type.getShape() << "], which grows to [" << shape
        << "]";
    tile::Builder b(fragment);
    b.setInsertionPointAfter(fragment);
    fragment.getResult().setType(
        FragmentType::get(shape, type.getElementType()));
    auto part = SliceOp::create(b, type, fragment,
                                SmallVector<Value>(shape.size(), b.index(0)),
                                /*along=*/nullptr, ValueRange());
    fragment.getResult().replaceUsesWithIf(part, [&](OpOperand &use) {
      return use.getOwner() != part && !isElementAccess(use.getOwner());
    });
  }

  /// TileLang runs such a kernel, which may never use the value.
  void checkRanges(Operation *access) {
    ShapedType type = getArrayType(access);
    if (isa<MemRefType>(type))
      return;
    for (auto [dim, index, extent] :
         llvm::enumerate(getIndices(access), type.getShape()))
      if (std::optional<APInt> reached = findValueOutside(index, extent);
          reached && isAlwaysRun(access))
        emitWarning(access->getLoc())
            << "the index reaches "
            << llvm::toString(*reached, 10, /*Signed=*/true) << " in dimension "
            << dim << " of "
            << describeArray(getArrayOperand(access).get(), "the array")
            << " of shape [" << type.getShape() << "], where a "
            << (isa<LoadOp>(access) ? "load gives 0" : "store is dropped");
  }

  /// Whether the condition only cuts the last tile short, and so skips no index
  /// for being negative.
  bool isMask(Value condition) {
    auto test = condition.getDefiningOp<arith::CmpIOp>();
    if (!test || (test.getPredicate() != arith::CmpIPredicate::slt &&
                  test.getPredicate() != arith::CmpIPredicate::sgt))
      return false;
    int low = test.getPredicate() == arith::CmpIPredicate::slt ? 0 : 1;
    LinearForm difference = integers.getLinearForm(test->getOperand(low));
    return succeeded(difference.add(
               integers.getLinearForm(test->getOperand(1 - low)), -1)) &&
           isAlwaysNegative(integers, difference);
  }

  /// Whether a condition on the variables of `index` may skip the access.
  bool isGuarded(Operation *access, Value index) {
    SmallVector<Value> tests;
    listVariables(SmallVector<Value>(access->getOperands()), &tests);
    for (arith::SelectOp choice :
         findDiscardingChoices(access).value_or(SmallVector<arith::SelectOp>()))
      tests.push_back(choice.getCondition());
    for (Operation *op = access; op != simt; op = op->getParentOp()) {
      if (auto loop = dyn_cast<scf::WhileOp>(op->getParentOp()))
        tests.push_back(loop.getConditionOp().getCondition());
      if (auto branch = dyn_cast<scf::IfOp>(op->getParentOp());
          branch && (op->getBlock() != branch.thenBlock() ||
                     !isMask(branch.getCondition())))
        tests.push_back(branch.getCondition());
    }
    SetVector<Value> tested = listVariables(tests);
    return llvm::any_of(listVariables(index),
                        [&](Value each) { return tested.contains(each); });
  }

  /// Beside `A[i - 1]`, which reads padding, `A[i - 2]` does so too, however
  /// short the loop is.
  bool isBesidePadding(Operation *access, size_t dim,
                       ArrayRef<Operation *> ops) {
    LinearForm own = integers.getLinearForm(getIndices(access)[dim]);
    return llvm::any_of(ops, [&](Operation *other) {
      if (!isElementAccess(other) ||
          getArrayOperand(other).get() != getArrayOperand(access).get())
        return false;
      LinearForm form = integers.getLinearForm(getIndices(other)[dim]);
      LinearForm difference = form;
      return succeeded(difference.add(own, -1)) && difference.terms.empty() &&
             isPadding(integers, form, getArrayType(other).getShape()[dim]);
    });
  }

  LogicalResult checkSigns(Operation *op, ArrayRef<Operation *> ops) {
    Value array;
    ValueRange indices;
    if (isElementAccess(op))
      std::tie(array, indices) =
          std::pair(getArrayOperand(op).get(), getIndices(op));
    else if (auto copy = dyn_cast<CopyOp>(op))
      std::tie(array, indices) =
          std::pair(Value(copy.getTensor()), copy.getOrigin());
    else if (auto slice = dyn_cast<SliceOp>(op))
      std::tie(array, indices) =
          std::pair(Value(slice.getSource()), slice.getOrigin());

    for (auto [dim, index] : llvm::enumerate(indices)) {
      LinearForm form = integers.getLinearForm(index);
      if (form.terms.empty() || !isAlwaysNegative(integers, form))
        continue;
      // A region that starts before the array may well be a halo.
      if (canRise(form) &&
          (!isElementAccess(op) || isBesidePadding(op, dim, ops) ||
           isGuarded(op, index)))
        continue;
      return emitError(op->getLoc())
             << "the index in dimension " << dim << " of "
             << describeArray(array, "the array")
             << " is always negative, but only a constant counts from the end; "
                "add the size to it";
    }
    return success();
  }

  SimtOp simt;
  IntegerAnalysis integers;
};

struct CheckIndicesPass : tile::impl::CheckIndicesPassBase<CheckIndicesPass> {
  void runOnOperation() override {
    if (failed(requireProgress(getOperation(), Progress::Simt)))
      return signalPassFailure();
    for (SimtOp simt : collect<SimtOp>(getOperation()))
      if (failed(IndexChecker(simt).run()))
        return signalPassFailure();
  }
};
} // namespace
