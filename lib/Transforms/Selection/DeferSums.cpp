//===- DeferSums.cpp - Add across lanes after the loop --------------------===//

#include "Reductions.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/LiveRanges.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Allocations.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile {
#define GEN_PASS_DEF_DEFERSUMSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {
/// What a loop computes from the sums of one reduction. If the computation is
/// linear, each lane can run it on its own partial sums.
class LinearFlow {
public:
  LinearFlow(Operation *loop, WarpReduceOp reduce)
      : loop(loop), reduce(reduce),
        layout(
            reduce.getSource().getType().getLayout().getValue().reduceInWarps(
                1, /*warpSize=*/1)),
        shape{reduce.getSource().getType().getDimSize(0), layout.getSpan(1)} {}

  /// Whether the sums can stay in their lanes:
  ///
  /// 1. only parallel loops over their rows use them, and store to such rows;
  /// 2. those loops only scale the sums, and add them to each other;
  /// 3. every loop-carried sum starts at zero.
  bool trace() {
    fragments.insert(reduce.getPartial());
    for (size_t next = 0; next < fragments.size(); ++next)
      for (Operation *user : fragments[next].getUsers())
        if (user != reduce && loop->isAncestor(user) && !follow(user))
          return false;
    return llvm::all_of(ops, [&](Operation *op) { return isLinear(op); }) &&
           llvm::all_of(fragments, [&](Value each) {
             return !crossesIterations(each) || startsAtZero(each);
           });
  }

  /// The op that forbids reassociation, if any. The reduction has no fastmath
  /// flags, so `reassoc` is read from the ops that scale and add the sums, and
  /// at least one must have it.
  Operation *findStrictOp() const {
    Operation *strict = reduce;
    for (Operation *op : ops) {
      auto flagged = dyn_cast<arith::ArithFastMathInterface>(op);
      if (!flagged)
        continue;
      bool isOfReduction = llvm::any_of(op->getOperands(), [&](Value operand) {
        auto load = operand.getDefiningOp<LoadOp>();
        return load && load.getArray() == WarpReduceOp(reduce).getPartial();
      });
      if (arith::bitEnumContainsAll(flagged.getFastMathFlagsAttr().getValue(),
                                    arith::FastMathFlags::reassoc))
        strict = nullptr;
      else if (!isOfReduction)
        return op;
    }
    return strict;
  }

  void defer() {
    tile::Builder b(reduce.getLoc(), loop);
    SmallVector<ReduceOp> totals;
    for (Value fragment : fragments) {
      Value own = parts[fragment] =
          allocateFragment(loop, fragment.getLoc(), shape, b.getF32Type(),
                           b.getAttr<FragmentLayoutAttr>(layout));
      if (!crossesIterations(fragment))
        continue;
      b.setInsertionPoint(loop);
      FillOp::create(b, own, b.zero(b.getF32Type()));
      b.setInsertionPointAfter(loop);
      totals.push_back(
          ReduceOp::create(b, Combiner::Add, own, 1, fragment, /*clear=*/true));
    }
    llvm::for_each(totals, splitReduction);
    reduce.getPartialMutable().set(parts.at(reduce.getPartial()));
    SetVector<Operation *> statements(
        llvm::from_range,
        llvm::map_range(ops, std::mem_fn(&Operation::getParentOp)));
    for (Operation *statement : statements)
      moveToParts(cast<ParallelOp>(statement));
  }

private:
  /// Adds `op`, and all that uses its result.
  bool follow(Operation *op) {
    auto rows = dyn_cast<ParallelOp>(op->getParentOp());
    if (!rows || rows.getExtents() != ArrayRef(shape).take_front() ||
        rows.getLayoutAttr().getValue() != layout.project({0}))
      return false;
    if (!ops.insert(op))
      return true;
    if (auto store = dyn_cast<StoreOp>(op)) {
      auto type = dyn_cast<FragmentType>(store.getArray().getType());
      if (!type || type.getLayout() != rows.getLayoutAttr() || !spansTile(op))
        return false;
      fragments.insert(store.getArray());
    }
    return llvm::all_of(op->getUsers(),
                        [&](Operation *user) { return follow(user); });
  }

  bool isLinear(Operation *op) const {
    auto has = [&](int i) {
      return ops.contains(op->getOperand(i).getDefiningOp());
    };
    if (auto load = dyn_cast<LoadOp>(op))
      return load.getIndices().front() == op->getBlock()->getArgument(0);
    if (isa<StoreOp>(op))
      return has(0);
    if (isa<arith::AddFOp>(op))
      return has(0) && has(1);
    return (isa<arith::MulFOp>(op) || (isa<math::FmaOp>(op) && has(2))) &&
           has(0) != has(1);
  }

  bool crossesIterations(Value fragment) const {
    return isLiveIn(fragment, loop) || isLiveOut(fragment, loop);
  }

  bool startsAtZero(Value fragment) const {
    auto fill = dyn_cast_if_present<FillOp>(findPreviousUser(loop, fragment));
    return fill && matchPattern(fill.getValue(), m_PosZeroFloat());
  }

  /// Moves the linear ops of `rows` to a loop over the parts, just after it.
  /// Their factors pass through fragments.
  void moveToParts(ParallelOp rows) {
    auto own =
        llvm::filter_to_vector(llvm::make_pointer_range(*rows.getBody()),
                               [&](Operation *op) { return ops.contains(op); });
    tile::Builder b(rows);
    b.setInsertionPointAfter(rows);
    b.parallel(shape, [&](ValueRange at) {
       IRMapping mapping;
       for (Operation *op : own) {
         if (auto load = dyn_cast<LoadOp>(op)) {
           mapping.map(
               load.getResult(),
               LoadOp::create(b, parts.at(load.getArray()), at).getResult());
         } else if (auto store = dyn_cast<StoreOp>(op)) {
           StoreOp::create(b, mapping.lookup(op->getOperand(0)),
                           parts.at(store.getArray()), at);
         } else {
           for (Value operand : op->getOperands())
             if (operand.getParentBlock() == rows.getBody() &&
                 !mapping.contains(operand))
               mapping.map(
                   operand,
                   LoadOp::create(b, save(rows, operand), at[0]).getResult());
           b.clone(*op, mapping);
         }
       }
     }).setLayoutAttr(b.getAttr<FragmentLayoutAttr>(layout));
    for (Operation *op : llvm::reverse(own))
      op->erase();
    if (isOpTriviallyDead(rows))
      rows.erase();
  }

  static Value save(ParallelOp rows, Value factor) {
    Value fragment = allocateFragment(rows, factor.getLoc(), rows.getExtents(),
                                      factor.getType(), rows.getLayoutAttr());
    auto b = ImplicitLocOpBuilder::atBlockEnd(factor.getLoc(), rows.getBody());
    StoreOp::create(b, factor, fragment, rows.getBody()->getArguments());
    return fragment;
  }

  Operation *loop;
  WarpReduceOp reduce;
  /// The layout of the partial sums, with a column for each lane that shares a
  /// row.
  FragmentLayout layout;
  SmallVector<int64_t, 2> shape;
  SetVector<Value> fragments;
  SetVector<Operation *> ops;
  DenseMap<Value, Value> parts;
};
} // namespace

/// Whether `reduce` sums rows of f32 that lie on several lanes of one warp.
static bool sumsAcrossLanes(WarpReduceOp reduce) {
  FragmentType source = reduce.getSource().getType();
  FragmentType partial = reduce.getPartial().getType();
  return reduce.getCombiner() == Combiner::Add && reduce.getDim() == 1 &&
         source.getRank() == 2 && partial.getDimSize(1) == 1 &&
         partial.getElementType().isF32() &&
         source.getLayout().getValue().getLaneBits(
             1, getChip(reduce).warpSize) != 0;
}

static LogicalResult deferSums(LaunchOp launch) {
  for (WarpReduceOp reduce : collect<WarpReduceOp>(launch)) {
    Operation *loop = reduce->getParentOp();
    if (!isa<PipelinedOp, scf::ForOp>(loop) || !sumsAcrossLanes(reduce))
      continue;
    LinearFlow flow(loop, reduce);
    if (!flow.trace())
      continue;
    if (Operation *strict = flow.findStrictOp()) {
      remarkMissed(
          strict->getLoc(), topic::kDeferSums,
          "lanes add up their sums in every iteration, because this '" +
              strict->getName().getStringRef() + "' does not allow 'reassoc'");
      continue;
    }
    flow.defer();
    remarkApplied(reduce.getLoc(), topic::kDeferSums,
                  "lanes add up these sums after the loop");
  }
  return success();
}

namespace {
struct DeferSumsPass : tile::impl::DeferSumsPassBase<DeferSumsPass> {
  void runOnOperation() override {
    if (failed(forEachAutomaticLaunch(getOperation(), Progress::LaidOut,
                                      deferSums)))
      signalPassFailure();
  }
};
} // namespace
