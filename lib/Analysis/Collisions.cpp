//===- Collisions.cpp - Iterations that update one element ----------------===//

#include "Tile/Analysis/Collisions.h"

#include "IterationSpace.h"
#include "Tile/Analysis/Elements.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StableHashing.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;
using Point = IterationSpace::Point;
using Table = IterationSpace::Table;
using enum IterationSpace::Fidelity;

namespace {
/// Whether something holds in an iteration.
enum class Truth : uint8_t {
  False,
  /// It depends on data.
  Doubtful,
  /// It holds, at least away from the edges that sizes and offsets make.
  True,
};

/// An equality that holds wherever an access runs, such as `j == label[i]`.
struct Equality {
  /// Whether it fails in one of the two iterations, whatever the data.
  bool separates(const Point &a, const Point &b) const {
    if (rhs->fidelity == Hashed)
      return (*rhs)[a] == (*rhs)[b] && (*lhs)[a] != (*lhs)[b];
    return (*lhs)[a] - (*lhs)[b] != (*rhs)[a] - (*rhs)[b];
  }

  /// Never hashed.
  const Table *lhs;
  const Table *rhs;
};

/// The conditions and the bounds of the control flow round an access.
class Guards {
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

  Truth evaluate(const Point &point) const {
    Truth truth = Truth::True;
    for (Region *region : regions)
      truth = std::min(truth, enters(*region, point));
    return truth;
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
    Equality found{&space.tabulate(test.getLhs()),
                   &space.tabulate(test.getRhs())};
    if (found.lhs->fidelity == Hashed)
      std::swap(found.lhs, found.rhs);
    if (found.lhs->fidelity != Hashed)
      equalities.push_back(found);
  }

  /// Whether the condition has the value `wanted`.
  Truth is(Value condition, bool wanted, const Point &point) const {
    const Table &table = space.tabulate(condition);
    if (table.fidelity == Exact)
      return (table[point] != 0) == wanted ? Truth::True : Truth::False;
    if (auto choice = matchChoice(condition)) {
      auto [test, ifTrue, ifFalse] = *choice;
      return std::max(
          std::min(is(test, true, point), is(ifTrue, wanted, point)),
          std::min(is(test, false, point), is(ifFalse, wanted, point)));
    }
    Operation *op = condition.getDefiningOp();
    if (isa_and_present<arith::AndIOp, arith::OrIOp>(op)) {
      auto [least, most] = std::minmax({is(op->getOperand(0), wanted, point),
                                        is(op->getOperand(1), wanted, point)});
      return isa<arith::AndIOp>(op) == wanted ? least : most;
    }
    if (isa_and_present<arith::XOrIOp>(op) &&
        matchPattern(op->getOperand(1), m_One()))
      return is(op->getOperand(0), !wanted, point);
    return table.axes.empty() || isBoundsTest(op) ? Truth::True
                                                  : Truth::Doubtful;
  }

  bool isBoundsTest(Operation *op) const {
    auto test = dyn_cast_if_present<arith::CmpIOp>(op);
    return test && test.getPredicate() != arith::CmpIPredicate::eq &&
           test.getPredicate() != arith::CmpIPredicate::ne &&
           space.tabulate(test.getLhs()).fidelity != Hashed &&
           space.tabulate(test.getRhs()).fidelity != Hashed;
  }

  Truth enters(Region &region, const Point &point) const {
    if (auto branch = dyn_cast<scf::IfOp>(region.getParentOp()))
      return is(branch.getCondition(), &region == &branch.getThenRegion(),
                point);
    auto loop = dyn_cast<scf::ForOp>(region.getParentOp());
    if (!loop)
      return Truth::Doubtful;
    const Table &counter = space.tabulate(loop.getInductionVar());
    const Table &bound = space.tabulate(loop.getUpperBound());
    if (counter.fidelity != Exact || bound.fidelity != Exact)
      return Truth::Doubtful;
    return counter[point] < bound[point] ? Truth::True : Truth::False;
  }

  IterationSpace &space;
  SmallVector<Region *> regions;
  SmallVector<Equality> equalities;
};

struct Reach {
  Reach(IterationSpace &space, Operation *op)
      : op(op), guards(space, op), innerAxes(space.getInnerAxes(op)) {
    for (Value index : getIndices(op)) {
      indices.push_back(&space.tabulate(index));
      fidelity = std::max(fidelity, indices.back()->fidelity);
    }
  }

  /// A hash of the indices, which leaves room for a map's own keys.
  uint64_t identify(const Point &point) const {
    llvm::stable_hash element = 0;
    for (const Table *index : indices)
      element = llvm::stable_hash_combine(element, (*index)[point]);
    return element >> 1;
  }

  bool isOutside(const Point &point) const {
    for (auto [index, size] :
         llvm::zip_equal(indices, getArrayType(op).getShape()))
      if (index->fidelity == Exact &&
          ((*index)[point] < 0 ||
           (ShapedType::isStatic(size) && (*index)[point] >= size)))
        return true;
    return false;
  }

  Operation *op;
  Guards guards;
  SmallVector<size_t> innerAxes;
  SmallVector<const Table *> indices;
  IterationSpace::Fidelity fidelity = Exact;
};

/// For the accesses of one array.
class Search {
public:
  Search(ParallelOp loop, SmallVector<Operation *> accesses)
      : extents(loop.getExtents()), space(loop, accesses) {
    // An iteration's loads come first, so each store knows if it is an update.
    std::ranges::partition(accesses, llvm::IsaPred<LoadOp>);
    for (Operation *access : accesses)
      reaches.emplace_back(space, access);
    found.accesses = std::move(accesses);
  }

  std::optional<Collision> run() {
    sweep([&](auto &&...step) { note(step...); });
    if (!colliding)
      return std::nullopt;
    found.store = cast<StoreOp>(colliding->op);
    findParts();
    found.isOneToOne = isOneToOne();
    return std::move(found);
  }

private:
  struct Element {
    /// The last iteration that has loaded it, and how surely.
    int64_t loader = -1;
    Truth isLoaded = Truth::False;
    bool isWritten = false;
    /// In `updates`.
    int64_t firstUpdate = -1;
  };

  struct Update {
    const Reach *store;
    Point point;
    int64_t iteration;
    Truth truth;
  };

  /// Visits each access that may run, with the number of its iteration.
  template <typename Visit>
  void sweep(Visit visit) {
    Point point = space.getOrigin();
    int64_t iteration = 0;
    space.sweep(space.getParallelAxes(), point, [&] {
      for (const Reach &reach : reaches)
        space.sweep(reach.innerAxes, point, [&] {
          Truth truth = reach.guards.evaluate(point);
          if (truth != Truth::False && !reach.isOutside(point))
            visit(reach, point, iteration, truth);
        });
      ++iteration;
    });
  }

  void note(const Reach &reach, const Point &point, int64_t iteration,
            Truth truth) {
    Element &element = elements[reach.identify(point)];
    if (isa<LoadOp>(reach.op)) {
      element.loader = iteration;
      element.isLoaded = truth;
      return;
    }
    element.isWritten = true;
    if (!isa<StoreOp>(reach.op) || element.loader != iteration)
      return;
    truth = std::min(truth, element.isLoaded);
    if (element.firstUpdate < 0) {
      element.firstUpdate = std::ssize(updates);
      updates.push_back({&reach, point, iteration, truth});
      return;
    }
    const Update &first = updates[element.firstUpdate];
    if (first.iteration == iteration ||
        (first.store == &reach && reach.guards.separate(first.point, point)))
      return;
    colliding = colliding ? colliding : &reach;
    found.isCertain |= std::min(truth, first.truth) == Truth::True &&
                       llvm::none_of(reach.indices, [](const Table *index) {
                         return index->fidelity == Sampled;
                       });
  }

  void findParts() {
    // While it grows, a part is empty if its `low` is the whole extent.
    for (int64_t extent : extents)
      found.parts.push_back({extent, 1});
    DenseMap<uint64_t, Point> firsts;
    auto compare = [&](const Reach &reach, const Point &point, auto...) {
      uint64_t element = reach.identify(point);
      if (!elements[element].isWritten)
        return;
      const Point &first = firsts.try_emplace(element, point).first->second;
      for (auto [part, extent, a, b] :
           llvm::zip(found.parts, extents, first, point)) {
        part.low = std::gcd(part.low, a - b);
        while (extent % part.high != 0 || a / part.high != b / part.high)
          ++part.high;
      }
    };
    // A later pair may have moved `high` to where an earlier one straddles it.
    auto getHighs = [&] {
      return llvm::map_to_vector(found.parts,
                                 std::mem_fn(&Collision::Part::high));
    };
    SmallVector<int64_t> highs;
    do {
      highs = getHighs();
      sweep(compare);
    } while (highs != getHighs());

    for (auto [axis, part, extent] : llvm::enumerate(found.parts, extents))
      if (part.high == 1)
        part = {};
      else if (part.high % part.low != 0 || !canSplit(axis))
        part = {1, extent};
  }

  /// Run-time values could shift the borders between the groups of iterations.
  bool canSplit(size_t axis) const {
    return space.isWhole() && llvm::all_of(reaches, [&](const Reach &reach) {
             return llvm::all_of(reach.indices, [&](const Table *index) {
               return index->fidelity == Exact || !index->dependsOn(axis);
             });
           });
  }

  bool isOneToOne() {
    if (colliding->fidelity > Shifted || colliding->guards.hasLoop() ||
        !space.isWhole())
      return false;
    int64_t groups = 1;
    for (auto [axis, part, extent] : llvm::enumerate(found.parts, extents)) {
      if (!part.isEmpty() && !canSplit(axis))
        return false;
      groups *= extent / (part.high / part.low);
    }
    bool isAlike = true;
    DenseSet<uint64_t> reached;
    Point point = space.getOrigin();
    space.sweep(space.getParallelAxes(), point, [&] {
      Point first = point;
      for (auto [part, at] : llvm::zip(found.parts, first))
        at -= at % part.high / part.low * part.low;
      isAlike &= colliding->identify(first) == colliding->identify(point);
      reached.insert(colliding->identify(point));
    });
    return isAlike && std::cmp_equal(reached.size(), groups);
  }

  ArrayRef<int64_t> extents;
  IterationSpace space;
  std::vector<Reach> reaches;
  DenseMap<uint64_t, Element> elements;
  std::vector<Update> updates;
  const Reach *colliding = nullptr;
  Collision found;
};
} // namespace

/// Whether each variable is an index of all the accesses, in one dimension.
static bool areApart(ParallelOp loop, ArrayRef<Operation *> accesses) {
  ValueRange indices = getIndices(accesses.front());
  for (auto [variable, extent] :
       llvm::zip_equal(loop.getBody()->getArguments(), loop.getExtents())) {
    size_t dim = llvm::find(indices, variable) - indices.begin();
    if (extent > 1 &&
        (dim == indices.size() || llvm::any_of(accesses, [&](Operation *each) {
           return getIndices(each)[dim] != variable;
         })))
      return false;
  }
  return true;
}

std::optional<Collision> tile::findCollision(ParallelOp loop) {
  llvm::MapVector<Value, SmallVector<Operation *>> byArray;
  loop.walk([&](Operation *op) {
    if (isElementAccess(op))
      byArray[getArrayOperand(op).get()].push_back(op);
  });
  for (const auto &accesses : llvm::make_second_range(byArray))
    if (llvm::any_of(accesses, llvm::IsaPred<LoadOp>) &&
        llvm::any_of(accesses, llvm::IsaPred<StoreOp>) &&
        !areApart(loop, accesses))
      if (std::optional<Collision> found = Search(loop, accesses).run())
        return found;
  return std::nullopt;
}
