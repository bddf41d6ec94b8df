//===- Collisions.cpp - Iterations that update one element ----------------===//

#include "Tile/Analysis/Collisions.h"

#include "Dependences.h"
#include "LoopAccess.h"
#include "Tile/Analysis/Integers.h"
#include "Tile/Dialect/Internals.h"
#include "llvm/ADT/MapVector.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;
using Point = IterationSpace::Point;
using Table = IterationSpace::Table;
using enum IterationSpace::Fidelity;

namespace {
/// Looks for two iterations that update one element of an array, with one
/// sample of the run-time values. Other values may have other collisions.
class CollisionFinder {
public:
  /// The loads come first in `ops`, so each store knows if it is an update.
  CollisionFinder(ParallelOp loop, ArrayRef<Operation *> ops,
                  ArrayRef<IterationSpace::Binding> bindings = {})
      : extents(loop.getExtents()), space(loop, ops, bindings) {
    for (Operation *op : ops)
      accesses.emplace_back(space, op);
    found.accesses.assign(ops);
  }

  /// After `run`, the stores of an element that the same iteration loads.
  SmallVector<Operation *> getUpdatingStores() const {
    SmallVector<Operation *> stores;
    for (const LoopAccess &store : accesses) {
      auto isItsLoad = [&](const LoopAccess &each) {
        return isa<LoadOp>(each.op) && each.indices == store.indices;
      };
      if (isa<StoreOp>(store.op) &&
          (updating.contains(store.op) || llvm::any_of(accesses, isItsLoad)))
        stores.push_back(store.op);
    }
    return stores;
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
    /// The last iteration that has loaded the element, and how surely.
    int64_t loader = -1;
    Certainty isLoaded = Certainty::Never;
    bool isWritten = false;
    /// An index into `updates`.
    int64_t firstUpdate = -1;
  };

  struct Update {
    const LoopAccess *store;
    Point point;
    int64_t iteration;
    Certainty certainty;
  };

  /// Visits each access that may run, with the number of its iteration.
  template <typename Visit>
  void sweep(Visit visit) {
    Point point = space.getOrigin();
    int64_t iteration = 0;
    space.sweep(space.getParallelAxes(), point, [&] {
      for (const LoopAccess &access : accesses)
        space.sweep(access.innerAxes, point, [&] {
          Certainty certainty = access.guards.evaluate(point);
          if (certainty != Certainty::Never && !access.isOutside(point))
            visit(access, point, iteration, certainty);
        });
      ++iteration;
    });
  }

  void note(const LoopAccess &access, const Point &point, int64_t iteration,
            Certainty certainty) {
    Element &element = elements[access.identify(point)];
    if (isa<LoadOp>(access.op)) {
      element.loader = iteration;
      element.isLoaded = certainty;
      return;
    }
    element.isWritten = true;
    if (!isa<StoreOp>(access.op) || element.loader != iteration)
      return;
    updating.insert(access.op);
    certainty = std::min(certainty, element.isLoaded);
    if (element.firstUpdate < 0) {
      element.firstUpdate = std::ssize(updates);
      updates.push_back({&access, point, iteration, certainty});
      return;
    }
    const Update &first = updates[element.firstUpdate];
    if (first.iteration == iteration ||
        (first.store == &access && access.guards.separate(first.point, point)))
      return;
    colliding = colliding ? colliding : &access;
    found.isCertain |=
        std::min(certainty, first.certainty) == Certainty::Must &&
        llvm::none_of(access.indices, [](const Table *index) {
          return index->fidelity == Sampled;
        });
  }

  void findParts() {
    // While it grows, a part is empty if its `low` is the whole extent.
    for (int64_t extent : extents)
      found.parts.push_back({extent, 1});
    DenseMap<uint64_t, Point> firsts;
    auto compare = [&](const LoopAccess &access, const Point &point, auto...) {
      uint64_t element = access.identify(point);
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
    // Two iterations that share an element must have the same `v / high`.
    // Raising `high` for one pair can break that for a pair already seen, so
    // repeat until no `high` changes.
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
    return space.isWhole() &&
           llvm::all_of(accesses, [&](const LoopAccess &access) {
             return llvm::all_of(access.indices, [&](const Table *index) {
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
  std::vector<LoopAccess> accesses;
  DenseMap<uint64_t, Element> elements;
  std::vector<Update> updates;
  SmallPtrSet<Operation *, 4> updating;
  const LoopAccess *colliding = nullptr;
  Collision found;
};
} // namespace

/// Whether `op` can give one result for different values of an operand.
static bool isManyToOne(Operation *op) {
  return isa<arith::DivSIOp, arith::DivUIOp, arith::FloorDivSIOp,
             arith::CeilDivSIOp, arith::CeilDivUIOp, arith::RemSIOp,
             arith::RemUIOp, arith::ShRSIOp, arith::ShRUIOp, arith::AndIOp,
             arith::OrIOp, arith::MinSIOp, arith::MinUIOp, arith::MaxSIOp,
             arith::MaxUIOp, arith::SelectOp>(op);
}

/// Adds the operands of the arithmetic in `values`, and theirs in turn.
static void addBackwardSlice(SetVector<Value> &values) {
  for (size_t next = 0; next < values.size(); ++next)
    if (Operation *op = values[next].getDefiningOp();
        op && isa<arith::ArithDialect>(op->getDialect()))
      values.insert_range(op->getOperands());
}

/// The run-time scalars that can wrap or clamp an index of `stores`, as `n`
/// does in `i % n`. One that is only a stride or an offset is not among them.
static SmallVector<Value> findWrappingScalars(ParallelOp loop,
                                              ArrayRef<Operation *> stores) {
  IterationSpace space(loop, stores);
  SetVector<Value> slice;
  for (Operation *store : stores)
    slice.insert_range(getIndices(store));
  addBackwardSlice(slice);
  slice.remove_if([&](Value value) {
    Operation *op = value.getDefiningOp();
    const Table &table = space.tabulate(value);
    return !op || !isManyToOne(op) || table.axes.empty() ||
           table.fidelity <= Shifted;
  });
  addBackwardSlice(slice);
  return llvm::filter_to_vector(slice, [&](Value value) {
    Operation *op = value.getDefiningOp();
    return !(op && isa<arith::ArithDialect>(op->getDialect())) &&
           space.tabulate(value).axes.empty();
  });
}

/// Whether iterations collide when `scalars` are small and increasing.
static bool collideWhenSmall(ParallelOp loop, ArrayRef<Operation *> accesses,
                             ArrayRef<Value> scalars) {
  SmallVector<IterationSpace::Binding> bindings;
  int64_t next = 3;
  for (Value scalar : scalars) {
    // A bounds guard would cut off any block or step but the first.
    auto argument = dyn_cast<BlockArgument>(scalar);
    bool isCounter =
        getCountedLoop(scalar) ||
        (argument && isa<LaunchOp>(argument.getOwner()->getParentOp()));
    bindings.emplace_back(scalar, isCounter ? 0 : next++);
  }
  return CollisionFinder(loop, accesses, bindings).run().has_value();
}

/// Whether iterations may collide at run-time values other than the large ones
/// that were sampled first. A tensor needs an example of a collision. For a
/// tile it is enough that independence cannot be proved.
static bool mayCollide(ParallelOp loop, ArrayRef<Operation *> accesses,
                       ArrayRef<Operation *> stores) {
  if (isTensorType(getArrayType(stores.front()))) {
    SmallVector<Value> scalars = findWrappingScalars(loop, stores);
    // `i * n / m` collides only if `n` is the smaller, so try both orders.
    if (scalars.empty() ||
        (!collideWhenSmall(loop, accesses, scalars) &&
         !collideWhenSmall(loop, accesses,
                           llvm::to_vector(llvm::reverse(scalars)))))
      return false;
  }
  return !areIndependent(loop, stores);
}

static std::optional<Collision>
findCollisionAmong(ParallelOp loop, SmallVector<Operation *> accesses) {
  std::ranges::partition(accesses, llvm::IsaPred<LoadOp>);
  CollisionFinder finder(loop, accesses);
  if (std::optional<Collision> found = finder.run())
    return found;
  SmallVector<Operation *> stores = finder.getUpdatingStores();
  if (stores.empty() || !mayCollide(loop, accesses, stores))
    return std::nullopt;

  Collision found;
  found.store = cast<StoreOp>(stores.front());
  llvm::SmallBitVector carriers = findCarriers(loop, accesses);
  if (carriers.none())
    return std::nullopt;
  for (auto [axis, extent] : llvm::enumerate(loop.getExtents()))
    found.parts.push_back({1, carriers[axis] ? extent : 1});
  found.accesses = std::move(accesses);
  return found;
}

std::optional<Collision> tile::findCollision(ParallelOp loop) {
  llvm::MapVector<Value, SmallVector<Operation *>> byArray;
  bool isOrdered = holdsWarpOp(loop);
  loop.walk([&](Operation *op) {
    if (isElementAccess(op) &&
        (!isOrdered || isa<FragmentType>(getArrayType(op))))
      byArray[getArrayOperand(op).get()].push_back(op);
  });
  for (const auto &accesses : llvm::make_second_range(byArray))
    if (llvm::any_of(accesses, llvm::IsaPred<LoadOp>) &&
        llvm::any_of(accesses, llvm::IsaPred<StoreOp>) &&
        !isAffineOneToOne(loop, accesses))
      if (std::optional<Collision> found = findCollisionAmong(loop, accesses))
        return found;
  return std::nullopt;
}
