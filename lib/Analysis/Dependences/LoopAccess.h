//===- LoopAccess.h - An access in a loop, and its guards -------*- C++ -*-===//

#ifndef TILE_LIB_ANALYSIS_DEPENDENCES_LOOPACCESS_H
#define TILE_LIB_ANALYSIS_DEPENDENCES_LOOPACCESS_H

#include "IterationSpace.h"
#include "Tile/Analysis/Elements.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StableHashing.h"

namespace mlir::tile {

/// Whether something holds in an iteration.
enum class Certainty : uint8_t {
  Never,
  /// It depends on run-time values.
  May,
  /// It holds, at least away from the edges that sizes and offsets make.
  Must,
};

/// An equality that holds wherever an access runs, such as `j == label[i]`.
struct Equality {
  using Point = IterationSpace::Point;
  using Table = IterationSpace::Table;
  using Fidelity = IterationSpace::Fidelity;

  /// Whether the equality fails in one of the two iterations, whatever the
  /// data.
  bool separates(const Point &a, const Point &b) const {
    if (rhs->fidelity == Fidelity::Sampled)
      return false;
    if (rhs->fidelity == Fidelity::Hashed)
      return (*rhs)[a] == (*rhs)[b] && (*lhs)[a] != (*lhs)[b];
    return (*lhs)[a] - (*lhs)[b] != (*rhs)[a] - (*rhs)[b];
  }

  /// The fidelity of `lhs` is `Exact` or `Shifted`.
  const Table *lhs;
  const Table *rhs;
};

/// The conditions and the bounds of the control flow round an access.
class Guards {
  using Point = IterationSpace::Point;
  using Table = IterationSpace::Table;
  using Fidelity = IterationSpace::Fidelity;

public:
  Guards(IterationSpace &space, Operation *access) : space(space) {
    for (Operation *op = access; !isa<ParallelOp>(op->getParentOp());
         op = op->getParentOp()) {
      regions.push_back(op->getParentRegion());
      if (auto branch = dyn_cast<scf::IfOp>(op->getParentOp());
          branch && op->getBlock() == branch.thenBlock())
        addEqualities(branch.getCondition());
    }
  }

  Certainty evaluate(const Point &point) const {
    Certainty certainty = Certainty::Must;
    for (Region *region : regions)
      certainty = std::min(certainty, enters(*region, point));
    return certainty;
  }

  bool hasLoop() const {
    return llvm::any_of(regions, [](Region *each) {
      return !isa<scf::IfOp>(each->getParentOp());
    });
  }

  bool separate(const Point &a, const Point &b) const {
    return llvm::any_of(equalities,
                        [&](Equality each) { return each.separates(a, b); });
  }

  /// The comparisons for equality that hold wherever the access runs.
  ArrayRef<arith::CmpIOp> getEqualityTests() const { return equalityTests; }

private:
  /// The condition and the two arms of a selection, or of a branch's result.
  static std::optional<std::array<Value, 3>> matchChoice(Value value) {
    if (auto select = value.getDefiningOp<arith::SelectOp>())
      return {{select.getCondition(), select.getTrueValue(),
               select.getFalseValue()}};
    auto branch = value.getDefiningOp<scf::IfOp>();
    if (!branch)
      return std::nullopt;
    unsigned number = cast<OpResult>(value).getResultNumber();
    return {{branch.getCondition(), branch.thenYield().getOperand(number),
             branch.elseYield().getOperand(number)}};
  }

  void addEqualities(Value condition) {
    if (auto both = condition.getDefiningOp<arith::AndIOp>())
      for (Value each : both.getOperands())
        addEqualities(each);
    if (auto choice = matchChoice(condition);
        choice && isZeroInteger(choice->back()))
      for (Value each : ArrayRef(*choice).drop_back())
        addEqualities(each);
    auto test = condition.getDefiningOp<arith::CmpIOp>();
    if (!test || test.getPredicate() != arith::CmpIPredicate::eq)
      return;
    equalityTests.push_back(test);
    Equality found{&space.tabulate(test.getLhs()),
                   &space.tabulate(test.getRhs())};
    if (found.lhs->fidelity > Fidelity::Shifted)
      std::swap(found.lhs, found.rhs);
    if (found.lhs->fidelity <= Fidelity::Shifted)
      equalities.push_back(found);
  }

  /// Whether the condition has the value `wanted`.
  Certainty evaluateCondition(Value condition, bool wanted,
                              const Point &point) const {
    const Table &table = space.tabulate(condition);
    if (table.fidelity == Fidelity::Exact)
      return (table[point] != 0) == wanted ? Certainty::Must : Certainty::Never;
    if (auto choice = matchChoice(condition)) {
      auto [test, ifTrue, ifFalse] = *choice;
      return std::max(std::min(evaluateCondition(test, true, point),
                               evaluateCondition(ifTrue, wanted, point)),
                      std::min(evaluateCondition(test, false, point),
                               evaluateCondition(ifFalse, wanted, point)));
    }
    Operation *op = condition.getDefiningOp();
    if (isa_and_present<arith::AndIOp, arith::OrIOp>(op)) {
      auto [least, most] =
          std::minmax({evaluateCondition(op->getOperand(0), wanted, point),
                       evaluateCondition(op->getOperand(1), wanted, point)});
      return isa<arith::AndIOp>(op) == wanted ? least : most;
    }
    if (isa_and_present<arith::XOrIOp>(op) &&
        matchPattern(op->getOperand(1), m_One()))
      return evaluateCondition(op->getOperand(0), !wanted, point);
    return table.axes.empty() || isUpperBound(op, wanted, point)
               ? Certainty::Must
               : Certainty::May;
  }

  /// Whether a run-time value decides where `value` wraps, as in `(i + n) % 8`.
  bool mayWrap(Value value) const {
    const Table &table = space.tabulate(value);
    Operation *op = value.getDefiningOp();
    if (!op || table.fidelity == Fidelity::Exact || table.axes.empty())
      return false;
    return isa<arith::RemSIOp, arith::RemUIOp, arith::AndIOp>(op) ||
           llvm::any_of(op->getOperands(),
                        [&](Value each) { return mayWrap(each); });
  }

  /// Whether `op` tests a run-time bound that cuts off the last iterations, as
  /// `i < n` does. With a lower bound too, a single iteration may be left.
  bool isUpperBound(Operation *op, bool wanted, const Point &point) const {
    using enum arith::CmpIPredicate;
    auto test = dyn_cast_if_present<arith::CmpIOp>(op);
    if (!test || llvm::is_contained({eq, ne}, test.getPredicate()))
      return false;
    const Table &lhs = space.tabulate(test.getLhs());
    const Table &rhs = space.tabulate(test.getRhs());
    if (std::max(lhs.fidelity, rhs.fidelity) > Fidelity::Shifted ||
        mayWrap(test.getLhs()) || mayWrap(test.getRhs()))
      return false;
    Point origin = space.getOrigin();
    int64_t growth = (lhs[point] - lhs[origin]) - (rhs[point] - rhs[origin]);
    bool isLess = llvm::is_contained({slt, sle, ult, ule}, test.getPredicate());
    return isLess == wanted ? growth >= 0 : growth <= 0;
  }

  Certainty enters(Region &region, const Point &point) const {
    if (auto branch = dyn_cast<scf::IfOp>(region.getParentOp()))
      return evaluateCondition(branch.getCondition(),
                               &region == &branch.getThenRegion(), point);
    auto loop = dyn_cast<scf::ForOp>(region.getParentOp());
    if (!loop)
      return Certainty::May;
    const Table &counter = space.tabulate(loop.getInductionVar());
    const Table &bound = space.tabulate(loop.getUpperBound());
    if (counter.fidelity != Fidelity::Exact ||
        bound.fidelity != Fidelity::Exact)
      return Certainty::May;
    return counter[point] < bound[point] ? Certainty::Must : Certainty::Never;
  }

  IterationSpace &space;
  SmallVector<Region *> regions;
  SmallVector<Equality> equalities;
  SmallVector<arith::CmpIOp> equalityTests;
};

/// A load, a store or an atomic in a parallel loop.
struct LoopAccess {
  using Point = IterationSpace::Point;
  using Table = IterationSpace::Table;
  using Fidelity = IterationSpace::Fidelity;

  LoopAccess(IterationSpace &space, Operation *op)
      : op(op), guards(space, op), innerAxes(space.getInnerAxes(op)) {
    for (Value index : getIndices(op)) {
      indices.push_back(&space.tabulate(index));
      fidelity = std::max(fidelity, indices.back()->fidelity);
    }
  }

  /// A hash of the indices, in 63 bits, to avoid the reserved keys of a
  /// DenseMap.
  uint64_t identify(const Point &point) const {
    llvm::stable_hash element = 0;
    for (const Table *index : indices)
      element = llvm::stable_hash_combine(element, (*index)[point]);
    return element >> 1;
  }

  bool isOutside(const Point &point) const {
    for (auto [index, size] :
         llvm::zip_equal(indices, getArrayType(op).getShape()))
      if (index->fidelity == Fidelity::Exact &&
          ((*index)[point] < 0 ||
           (ShapedType::isStatic(size) && (*index)[point] >= size)))
        return true;
    return false;
  }

  Operation *op;
  Guards guards;
  SmallVector<size_t> innerAxes;
  SmallVector<const Table *> indices;
  Fidelity fidelity = Fidelity::Exact;
};

} // namespace mlir::tile

#endif // TILE_LIB_ANALYSIS_DEPENDENCES_LOOPACCESS_H
