//===- CombineUpdates.cpp - Make every update of an element count ---------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Collisions.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/IndexMap.h"
#include "Tile/Analysis/Integers.h"
#include "Tile/Analysis/Names.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Allocations.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "Updates.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::tile {
#define GEN_PASS_DEF_COMBINEUPDATESPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {
/// A loop's variables, cut so that iterations collide along some of the pieces
/// and not along the others.
class Pieces {
public:
  Pieces(ParallelOp loop, ArrayRef<Collision::Part> parts)
      : rank(parts.size()) {
    for (auto [dim, part, extent] : llvm::enumerate(parts, loop.getExtents()))
      for (Piece piece : {Piece{dim, part.high, extent / part.high, false},
                          Piece{dim, part.low, part.high / part.low, true},
                          Piece{dim, 1, part.low, false}})
        if (piece.extent > 1)
          pieces.push_back(piece);
  }

  /// Iterations collide along the digits that `map` leaves out.
  Pieces(ParallelOp loop, const IndexMap &map)
      : rank(loop.getExtents().size()) {
    for (auto [dim, extent] : llvm::enumerate(loop.getExtents())) {
      std::map<int64_t, int64_t, std::greater<>> used;
      for (const IndexMap::Piece &piece : map.getPieces())
        if (map.findVariable(piece) == static_cast<int>(dim))
          used[piece.stride] = piece.extent;
      int64_t end = extent;
      for (auto [stride, count] : used) {
        pieces.append({{dim, stride * count, end / (stride * count), true},
                       {dim, stride, count, false}});
        end = stride;
      }
      pieces.push_back({dim, 1, end, true});
    }
    llvm::erase_if(pieces,
                   [](const Piece &piece) { return piece.extent == 1; });
  }

  bool collides(size_t number) const { return pieces[number].collides; }
  bool anyCollides() const {
    return llvm::any_of(pieces, std::mem_fn(&Piece::collides));
  }
  /// Whether each piece is a whole variable.
  bool areWhole() const {
    return pieces.size() == rank &&
           llvm::all_of(llvm::enumerate(pieces), [](auto each) {
             return each.value().dim == each.index();
           });
  }
  SmallVector<int64_t> getExtents() const {
    return llvm::map_to_vector(pieces, std::mem_fn(&Piece::extent));
  }

  /// The loop's variables, from a value for each piece.
  SmallVector<Value> join(tile::Builder &b, ValueRange values) const {
    SmallVector<Value> variables(rank, b.index(0));
    for (auto [piece, value] : llvm::zip_equal(pieces, values))
      variables[piece.dim] =
          b.add(b.mul(value, piece.stride), variables[piece.dim]);
    return variables;
  }

  /// Emits a parallel loop over the pieces that do not collide. `body` gets a
  /// value for each piece, which is 0 for those that do.
  LogicalResult emitIndependent(tile::Builder &b,
                                function_ref<void(SmallVector<Value>)> body) {
    SmallVector<int64_t> extents;
    for (const Piece &piece : pieces)
      if (!piece.collides)
        extents.push_back(piece.extent);
    if (extents.size() > kMaxRank)
      return emitError(b.getLoc())
             << "the iterations that update one element would leave "
             << extents.size() << " parallel dimensions, but the limit is "
             << kMaxRank;
    if (extents.empty())
      extents.push_back(1);
    b.parallel(extents, [&](ValueRange at) {
      SmallVector<Value> values;
      auto next = at.begin();
      for (const Piece &piece : pieces)
        values.push_back(piece.collides ? b.index(0) : *next++);
      body(values);
    });
    return success();
  }

private:
  struct Piece {
    size_t dim;
    int64_t stride;
    int64_t extent;
    bool collides;
  };

  size_t rank;
  SmallVector<Piece> pieces;
};
} // namespace

static void moveBody(tile::Builder &b, ParallelOp loop, ValueRange variables) {
  IRRewriter(b).inlineBlockBefore(loop.getBody(), b.getBlock(),
                                  b.getInsertionPoint(), variables);
}

/// Runs the iterations that collide one after another, in one thread.
static LogicalResult serialize(ParallelOp loop, Pieces &pieces) {
  tile::Builder b(loop);
  LogicalResult result = pieces.emitIndependent(b, [&](SmallVector<Value> at) {
    for (auto [number, extent] : llvm::enumerate(pieces.getExtents()))
      if (pieces.collides(number)) {
        auto inner =
            scf::ForOp::create(b, b.index(0), b.index(extent), b.index(1));
        b.setInsertionPointToStart(inner.getBody());
        at[number] = inner.getInductionVar();
      }
    moveBody(b, loop, pieces.join(b, at));
  });
  loop.erase();
  return result;
}

/// Rematerializes, outside `loop`, an index that the loop computes.
static Value emitAgain(tile::Builder &b, Operation *loop, Value index,
                       IRMapping &known) {
  if (!known.contains(index) &&
      loop->isAncestor(index.getParentBlock()->getParentOp())) {
    for (Value operand : index.getDefiningOp()->getOperands())
      emitAgain(b, loop, operand, known);
    b.clone(*index.getDefiningOp(), known);
  }
  return known.lookupOrDefault(index);
}

/// Reduces `terms` along each piece that collides. The first step accumulates
/// through all of `outer`, and the others follow it.
static Value emitTotals(tile::Builder &b, Operation *outer, Pieces &pieces,
                        Combiner combiner, Value terms) {
  Type type = getWorkingType(cast<ShapedType>(terms.getType()));
  SmallVector<int64_t> shape = pieces.getExtents();
  for (auto [dim, extent] : llvm::enumerate(shape))
    if (pieces.collides(dim)) {
      extent = 1;
      Value totals = allocateFragment(outer, b.getLoc(), shape, type);
      bool accumulates = outer->isAncestor(b.getBlock()->getParentOp());
      auto reduce = ReduceOp::create(b, combiner, terms,
                                     static_cast<int64_t>(dim), totals,
                                     /*clear=*/!accumulates);
      if (accumulates) {
        reduce->setAttr(kUnorderedAttr, b.getUnitAttr());
        b.setInsertionPoint(outer);
        FillOp::create(b, totals, b.identity(combiner, type));
        b.setInsertionPointAfter(outer);
      }
      terms = totals;
    }
  return terms;
}

/// The loop stores its terms to a fragment, which is then reduced.
static LogicalResult reduce(ParallelOp loop, Pieces &pieces,
                            Reduction reduction) {
  auto [load, update, combiner, store] = reduction;
  tile::Builder b(store.getLoc(), loop);
  Type type = load.getType();
  Value terms = allocateFragment(loop, b.getLoc(), pieces.getExtents(), type);
  if (store->getParentOp() != loop)
    FillOp::create(b, terms, b.identity(combiner, type));

  Operation *outer =
      pieces.anyCollides() ? reduction.findLoopToLeave() : nullptr;
  if (!outer)
    outer = loop;
  b.setInsertionPointAfter(loop);
  Value totals = emitTotals(b, outer, pieces, combiner, terms);
  LogicalResult result = pieces.emitIndependent(b, [&](ValueRange at) {
    IRMapping known;
    known.map(loop.getBody()->getArguments(), pieces.join(b, at));
    auto indices = llvm::map_to_vector(store.getIndices(), [&](Value index) {
      return emitAgain(b, outer, index, known);
    });
    Value total = LoadOp::create(b, totals, at);
    Value old = b.convertElements(LoadOp::create(b, store.getArray(), indices),
                                  total.getType());
    StoreOp::create(b, b.convertElements(b.combine(combiner, old, total), type),
                    store.getArray(), indices);
  });

  SmallVector<Value> at(ValueRange(loop.getBody()->getArguments()));
  if (!pieces.areWhole()) {
    b.setInsertionPoint(loop);
    b.parallel(pieces.getExtents(), [&](ValueRange own) {
      at = own;
      moveBody(b, loop, pieces.join(b, own));
    });
    loop.erase();
  }
  b.setInsertionPoint(store);
  StoreOp::create(b, reduction.getTerm(), terms, at);
  reduction.erase();
  return result;
}

/// Whether a fragment can hold a term for each iteration, with its padding.
static bool fitsFragment(ParallelOp loop, ArrayRef<int64_t> shape) {
  return shape.size() <= kMaxRank &&
         llvm::product_of(shape) <=
             countThreads(loop) * kMaxElementsPerThread / 4;
}

static bool isInInnerLoop(Operation *access) {
  Operation *op = access->getParentOp();
  while (isa<scf::IfOp>(op))
    op = op->getParentOp();
  return !isa<ParallelOp>(op);
}

/// Lets the threads share updates that may run in any order, or some of them.
/// Nothing if that would make a sum of floats differ from run to run.
static std::optional<LogicalResult> shareOut(ParallelOp loop,
                                             MutableArrayRef<Reduction> all) {
  constexpr int64_t kMaxSpreadElements = 16;
  Reduction &first = all.front();
  ShapedType array = first.store.getArray().getType();
  bool canReduce = fitsFragment(loop, loop.getExtents()) &&
                   llvm::none_of(all, [](Reduction &each) {
                     return isInInnerLoop(each.store);
                   });
  // The digits that collide need not be neighbours.
  if (std::optional<IndexMap> map = IndexMap::of(first.store);
      map && canReduce) {
    if (Pieces digits(loop, *map); fitsFragment(loop, digits.getExtents()))
      return reduce(loop, digits, first);
  } else if (canReduce && array.getNumElements() <= kMaxSpreadElements) {
    first.spreadOverArray();
    return success();
  }
  if (!array.getElementType().isInteger(32))
    return std::nullopt;
  for (Reduction &each : all)
    each.makeAtomic();
  return success();
}

/// Threads that share a flag may each store it and read it back, which is no
/// update. If all the loads of the collision are such, replaces them.
static LogicalResult forwardToLoads(ParallelOp loop,
                                    const Collision &collision) {
  StoreOp store = collision.store;
  ShapedType array = store.getArray().getType();
  IntegerAnalysis integers(store, Trust::Checked);
  bool isThreadCode =
      loop.getLayout() && loop.getLayoutAttr().getValue() ==
                              FragmentLayout().spread(0, countThreads(loop));
  if (!isThreadCode || !isa<SharedType>(array) ||
      isPacked(array.getElementType()) ||
      !llvm::all_of_zip(store.getIndices(), array.getShape(),
                        [&](Value index, int64_t size) {
                          return integers.isBelow(index, size);
                        }))
    return failure();
  SmallVector<LoadOp> loads;
  for (Operation *op = store->getNextNode();
       op && !mayWrite(op, Memory::of(store.getArray()));
       op = op->getNextNode())
    llvm::copy_if(collect<LoadOp>(op), std::back_inserter(loads),
                  [&](LoadOp load) {
                    return load.getArray() == store.getArray() &&
                           llvm::equal(load.getIndices(), store.getIndices());
                  });
  if (std::ssize(loads) !=
      llvm::count_if(collision.accesses, llvm::IsaPred<LoadOp>))
    return failure();
  for (LoadOp load : loads)
    IRRewriter(load).replaceOp(load, store.getValue());
  return success();
}

static LogicalResult resolve(ParallelOp loop, const Collision &collision) {
  StoreOp store = collision.store;
  if (succeeded(forwardToLoads(loop, collision)))
    return success();
  if (collision.isCertain && isTensorType(store.getArray().getType()))
    return emitError(store.getLoc(),
                     "several iterations or threads read and write one element "
                     "of a tensor here, so updates would be lost; use an "
                     "atomic, or update a tile and copy that");
  Pieces pieces(loop, collision.parts);
  // Neither a reduction nor an atomic takes 4-bit elements.
  std::vector<Reduction> all =
      isPacked(store.getValue().getType())
          ? std::vector<Reduction>()
          : Reduction::matchAll(store.getArray(), loop);
  std::optional<Reduction> reduction;
  if (all.size() == 1 && collision.isOneToOne)
    reduction = all.front();
  else if (!all.empty() && !holdsWarpOp(loop))
    if (std::optional<LogicalResult> result = shareOut(loop, all))
      return *result;
  if (holdsWarpOp(loop) && !(reduction && pieces.areWhole()))
    return emitError(
        store.getLoc(),
        "several threads may update one element of a fragment here, "
        "among warp ops that keep them from running in order; use an atomic");
  if (reduction && fitsFragment(loop, pieces.getExtents()))
    return reduce(loop, pieces, *reduction);
  remarkMissed(
      store.getLoc(), topic::kUpdates,
      llvm::formatv("several iterations may update one element of {0} here, so "
                    "one thread runs them in order; {1} would share the work",
                    nameOf(store.getArray()),
                    reduction ? "the terms do not fit in a fragment to be "
                                "reduced, but an atomic"
                              : "a reduction or an atomic"));
  return serialize(loop, pieces);
}

static LogicalResult combineUpdates(LaunchOp launch) {
  // A rewrite may replace its loop, and may leave the collisions of other
  // tiles.
  DenseSet<Operation *> collisionFree;
  for (bool hasChanged = true; std::exchange(hasChanged, false);)
    for (ParallelOp loop : collect<ParallelOp>(launch)) {
      if (collisionFree.contains(loop))
        continue;
      std::optional<Collision> collision = findCollision(loop);
      if (!collision)
        collisionFree.insert(loop);
      else if (failed(resolve(loop, *collision)))
        return failure();
      hasChanged |= collision.has_value();
    }
  return success();
}

namespace {
struct CombineUpdatesPass
    : tile::impl::CombineUpdatesPassBase<CombineUpdatesPass> {
  void runOnOperation() override {
    if (failed(forEachLaunch(getOperation(), Progress::Specialized,
                             combineUpdates)))
      signalPassFailure();
  }
};
} // namespace
