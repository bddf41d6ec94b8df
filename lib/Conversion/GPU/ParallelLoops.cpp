//===- ParallelLoops.cpp - A thread's share of a parallel loop ------------===//

#include "ParallelLoops.h"

#include "Registers.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/Gemms.h"
#include "Tile/Conversion/Common/Debugging.h"
#include "Tile/Conversion/Common/Storage.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Assert.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SmallBitVector.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

/// A thread runs this many iterations side by side, op by op. Their loads are
/// then in flight together, and their temporaries still fit in registers.
static constexpr int64_t kMaxBatch = 32;

/// The largest batch whose members differ only in the leading digits, and that
/// cuts no run of a load or a store.
static int64_t chooseBatch(ArrayRef<Digit> registers) {
  int64_t batch = 1;
  for (const Digit &digit : registers) {
    int64_t run = batch == 1 ? std::gcd(digit.extent, kMaxBatch) : 1;
    int64_t part = std::min(digit.extent, kMaxBatch / batch);
    while (digit.extent % part != 0 || part % run != 0)
      --part;
    batch *= part;
    if (part != digit.extent)
      break;
  }
  return batch;
}

static bool usesFragment(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), llvm::IsaPred<FragmentType>);
}

/// For values that iterations can share, the loop's variables that they depend
/// on. A batch runs one op at a time, so no store comes between its loads.
using Dependences = DenseMap<Value, llvm::SmallBitVector>;

static Dependences findDependences(ParallelOp loop) {
  Block *body = loop.getBody();
  const llvm::SmallBitVector none(body->getNumArguments());
  Dependences found;
  for (BlockArgument variable : body->getArguments())
    found[variable] = llvm::SmallBitVector(none).set(variable.getArgNumber());
  // Past the extents, a load gives its padding.
  bool sharesLoads = loop.getLayoutAttr().getValue().fits(loop.getExtents());
  for (Operation &op : *body) {
    bool isShared = isa<LoadOp>(op) ? sharesLoads : isHarmless(&op);
    llvm::SmallBitVector used = none;
    for (Value operand : op.getOperands()) {
      isShared &= operand.getParentBlock() != body || found.contains(operand);
      used |= found.lookup(operand);
    }
    if (isShared && op.getNumResults() == 1)
      found[op.getResult(0)] = used;
  }
  return found;
}

/// Registers have no addresses, so an array that a short loop indexes stays in
/// them only if that loop is unrolled.
static void unrollIfIndexingRegisters(scf::ForOp loop) {
  std::optional<APInt> iterations = loop.getStaticTripCount();
  auto indexesRegisters = [](Operation *op) {
    return WalkResult(
        failure(isElementAccess(op) && usesFragment(op) && !spansTile(op)));
  };
  if (!iterations || iterations->ugt(kMaxUnrolledIterations) ||
      !loop.walk(indexesRegisters).wasInterrupted())
    return;
  MLIRContext *context = loop.getContext();
  auto unroll = LLVM::LoopUnrollAttr::get(
      context, {}, {}, {}, /*full=*/BoolAttr::get(context, true), {}, {}, {});
  loop->setAttr("loop_annotation", LLVM::LoopAnnotationAttr::get(
                                       context, {}, {}, {}, unroll, {}, {}, {},
                                       {}, {}, {}, {}, {}, {}, {}, {}));
}

namespace {
class Distributor {
public:
  explicit Distributor(ParallelOp loop)
      : loop(loop), layout(loop.getLayoutAttr().getValue()),
        rank(static_cast<int>(loop.getExtents().size())),
        batch(chooseBatch(layout.getRegisters())),
        dependences(findDependences(loop)), b(loop) {
    if (isa<ProduceOp>(loop->getParentOp()))
      for (StoreOp store : loop.getOps<StoreOp>())
        directCopy = DirectCopy::match(store);
  }

  void run() {
    TILE_ASSERT(layout.getRegisterCount() % batch == 0,
                "batches must tile the iterations of a thread");
    Value thread = emitThreadId(b);
    if (directCopy && getChip(loop).asyncCopy->fillsByWarps)
      thread = emitSwizzledThread(thread);
    base = b.decode(layout.getThreads(), thread, rank);
    isOwner = emitIsFirstReplica(thread);
    takesPart = wouldRaceOnReplicas(loop) ? isOwner : b.boolean(true);

    // Only constant indices keep a fragment in registers.
    auto needsUnrolling = [](Operation *op) {
      return WalkResult(failure(usesFragment(op)));
    };
    // Copies in a rolled loop could not interleave with a gemm's instructions.
    if (loop.walk(needsUnrolling).wasInterrupted() ||
        (directCopy && layout.getRegisterCount() <= kMaxElementsPerThread))
      emitUnrolled();
    else
      emitRolled();
  }

private:
  void emitUnrolled() {
    for (int64_t first = 0; first < layout.getRegisterCount(); first += batch)
      emitBatch(base, first);
  }

  void emitRolled() {
    if (layout.getRegisterCount() == batch)
      return emitUnrolled();
    b.repeat(b.i32(layout.getRegisterCount() / batch), [&](Value iteration) {
      SmallVector<Value> start =
          b.decode(layout.getRegisters(), b.mul(iteration, batch), rank);
      for (auto [coordinate, offset] : llvm::zip_equal(start, base))
        coordinate = b.add(coordinate, offset);
      emitBatch(start, 0);
    });
  }

  struct Iteration {
    /// The iteration's offset from the thread's first one.
    Coordinates offset;
    /// False where the layout reaches past the extents.
    Value isReal;
    IRMapping values;
  };

  /// A direct load to LDS writes each lane's chunk at a fixed place, so the
  /// lane loads the chunk that the swizzle puts there.
  Value emitSwizzledThread(Value thread) {
    auto tile = cast<SharedType>(getArrayType(*directCopy->load->user_begin()));
    int64_t mask = tile.getLayout().getValue().getSwizzleMask();
    return b.bitXor(thread, b.bitAnd(b.div(thread, SharedLayout::kSwizzleRows),
                                     mask / SharedLayout::kChunkBytes));
  }

  Value emitIsFirstReplica(Value thread) {
    Value isFirst = b.boolean(true);
    int64_t weight = 1;
    for (const Digit &digit : layout.getThreads()) {
      if (digit.isReplica())
        isFirst = b.bitAnd(
            b.equal(b.rem(b.div(thread, weight), digit.extent), 0), isFirst);
      weight *= digit.extent;
    }
    return isFirst;
  }

  Iteration begin(ValueRange start, int64_t number) {
    Iteration iteration{
        decode(layout.getRegisters(), number, rank), takesPart, {}};
    for (int dim = 0; dim < rank; ++dim) {
      Value coordinate = b.add(start[dim], iteration.offset[dim]);
      int64_t extent = loop.getExtents()[dim];
      if (layout.getSpan(dim) > extent)
        iteration.isReal =
            b.bitAnd(b.less(coordinate, extent), iteration.isReal);
      iteration.values.map(loop.getBody()->getArgument(dim),
                           b.toIndex(coordinate));
    }
    return iteration;
  }

  void emitBatch(ValueRange start, int64_t first) {
    std::vector<Iteration> iterations;
    iterations.reserve(batch);
    for (int64_t number = first; number < first + batch; ++number)
      iterations.push_back(begin(start, number));

    for (Operation &op : *loop.getBody()) {
      b.setLoc(op.getLoc());
      if (directCopy && &op == directCopy->load)
        continue;
      auto [length, step] = chooseRun(&op);
      TILE_ASSERT(batch % (length * step) == 0, "a batch cuts a run");
      SmallVector<SmallVector<Iteration *>> emitted;
      for (int64_t at = 0; at < batch; ++at) {
        if (at / step % length != 0)
          continue;
        SmallVector<Iteration *> run;
        for (int64_t number : llvm::seq(length))
          run.push_back(&iterations[at + number * step]);
        if (shareResults(op, run, emitted))
          continue;
        emit(op, run);
        emitted.push_back(run);
      }
    }
  }

  /// Gives `run` the results of an earlier run, if `op` cannot tell the two
  /// apart. LLVM would not merge loads that each have a guard.
  bool shareResults(Operation &op, ArrayRef<Iteration *> run,
                    ArrayRef<SmallVector<Iteration *>> emitted) {
    if (op.getNumResults() != 1 || !dependences.contains(op.getResult(0)))
      return false;
    Value result = op.getResult(0);
    const llvm::SmallBitVector &used = dependences.at(result);
    const auto *twin = llvm::find_if(emitted, [&](ArrayRef<Iteration *> other) {
      return llvm::all_of(used.set_bits(), [&](unsigned dim) {
        return other.front()->offset[dim] == run.front()->offset[dim];
      });
    });
    if (twin == emitted.end())
      return false;
    for (auto [own, other] : llvm::zip_equal(run, *twin))
      own->values.map(result, other->values.lookup(result));
    return true;
  }

  RunShape chooseRun(Operation *op) {
    if (directCopy && isa<StoreOp>(op))
      return {directCopy->length};
    if (LoadOp load = findLoadToKeepWhole(op))
      return chooseRun(load);
    if (batch % 2 == 0 && storesInOrder(op) && isOperandOfWgmma(op))
      return {2};
    RunShape run = RunShape::of(op);
    if (batch % run.step != 0)
      return {};
    return {std::gcd(run.length, batch / run.step), run.step};
  }

  /// Whether the thread's iterations store to its registers one after another.
  bool storesInOrder(Operation *op) {
    auto fragment =
        isa<StoreOp>(op) ? dyn_cast<FragmentType>(getArrayType(op)) : nullptr;
    return fragment && fragment.getLayout().getValue() == layout &&
           llvm::equal(getIndices(op), loop.getBody()->getArguments()) &&
           spansTile(op);
  }

  /// A wgmma's register operand is written and read in pairs. LLVM would
  /// otherwise carry its wider sources around a loop, and convert them only in
  /// the next iteration.
  static bool isOperandOfWgmma(Operation *store) {
    Value fragment = getArrayOperand(store).get();
    return getElementBits(fragment.getType()) == 16 &&
           llvm::any_of(fragment.getUsers(), [&](Operation *user) {
             return isAsyncGemm(user) &&
                    cast<MatrixOpInterface>(user).getA() == fragment;
           });
  }

  /// If `op` stores a loaded run in consecutive registers, the run is stored as
  /// one vector. LLVM would otherwise wait for the load just to take it apart.
  LoadOp findLoadToKeepWhole(Operation *op) {
    if (!getChip(op).prefetchesIntoRegisters || !storesInOrder(op))
      return {};
    auto load = cast<StoreOp>(op).getValue().getDefiningOp<LoadOp>();
    return load && load->getBlock() == op->getBlock() &&
                   RunShape::of(load).step == 1
               ? load
               : LoadOp();
  }

  /// Only loads and stores take more than one iteration at once.
  void emit(Operation &op, ArrayRef<Iteration *> run) {
    if (isElementAccess(&op))
      return emitAccess(op, run);
    TILE_ASSERT(run.size() == 1, "only loads and stores have runs");
    Iteration &iteration = *run.front();
    if (isDebugOp(&op))
      return b.when(b.bitAnd(iteration.isReal, isOwner), [&] {
        emitDebugOp(b, &op, lookUp(op.getOperands(), iteration));
      });
    if (isHarmless(&op)) {
      b.clone(op, iteration.values);
      return;
    }

    auto zeros = llvm::map_to_vector(op.getResultTypes(),
                                     [&](Type type) { return b.zero(type); });
    auto body = [&]() -> SmallVector<Value> {
      return cloneWithAccesses(op, iteration)->getResults();
    };
    iteration.values.map(op.getResults(),
                         b.when(iteration.isReal, body, zeros));
  }

  /// Clones `op`, lowering the loads and stores in its regions.
  Operation *cloneWithAccesses(Operation &op, Iteration &iteration) {
    Operation *copy = b.cloneWithoutRegions(op, iteration.values);
    OpBuilder::InsertionGuard guard(b);
    for (auto [from, to] :
         llvm::zip_equal(op.getRegions(), copy->getRegions())) {
      if (from.empty())
        continue;
      Block *block = b.createBlock(&to);
      for (BlockArgument argument : from.getArguments())
        iteration.values.map(argument, block->addArgument(argument.getType(),
                                                          argument.getLoc()));
      for (Operation &inner : from.front()) {
        b.setLoc(inner.getLoc());
        if (isElementAccess(&inner) || isDebugOp(&inner))
          emit(inner, &iteration);
        else
          cloneWithAccesses(inner, iteration);
      }
    }
    return copy;
  }

  static SmallVector<Value> lookUp(ValueRange values, Iteration &iteration) {
    return llvm::map_to_vector(values, [&](Value value) {
      return iteration.values.lookupOrDefault(value);
    });
  }

  static Run makeRun(Operation *access, Iteration &first, Value isActive) {
    Run run{access,
            first.values.lookupOrDefault(getArrayOperand(access).get()),
            lookUp(getIndices(access), first),
            isActive,
            {}};
    for (int dim : getLoopDims(access))
      run.least.push_back(dim == FragmentLayout::kNoDim ? 0
                                                        : first.offset[dim]);
    return run;
  }

  /// The element that the first thread reaches in this iteration. Every thread
  /// holds its own in the same register.
  SmallVector<Value> emitOwnPosition(const IndexMap &map,
                                     Iteration &iteration) {
    auto at = llvm::map_to_vector(
        map.getOffsets(), [&](int64_t offset) { return b.i32(offset); });
    for (const IndexMap::Piece &piece : map.getPieces()) {
      std::optional<int> variable = map.findVariable(piece);
      Value source = variable ? b.i32(iteration.offset[*variable])
                              : iteration.values.lookup(piece.source);
      source =
          source.getType().isIndex() ? b.toI32(source) : b.resize(source, 32);
      at[piece.dim] = b.add(
          at[piece.dim], b.mul(b.rem(b.div(source, piece.stride), piece.extent),
                               piece.weight));
    }
    return at;
  }

  void emitAccess(Operation &op, ArrayRef<Iteration *> iterations) {
    Iteration &first = *iterations.front();
    Run run = makeRun(&op, first, first.isReal);
    SmallVector<Value> stored;
    if (!isa<LoadOp>(op))
      for (Iteration *each : iterations)
        stored.push_back(each->values.lookupOrDefault(op.getOperand(0)));

    SmallVector<Value> results;
    if (usesFragment(&op)) {
      TILE_ASSERT(isa<StoreOp>(op) || iterations.size() == 1,
                  "registers are read one by one");
      auto [entry, isNew] = maps.try_emplace(&op);
      if (isNew)
        entry->second = findNeededMap(&op);
      results = {entry->second
                     ? emitRegisterAccess(
                           b, op.getOperand(isa<StoreOp>(op)),
                           emitOwnPosition(*entry->second, first), stored)
                     : emitRegisterAccess(b, run, stored)};
    } else if (isa<LoadOp>(op)) {
      results = emitLoad(b, run, std::ssize(iterations));
    } else {
      run.isActive = b.bitAnd(run.isActive, isOwner);
      if (isa<AtomicOp>(op))
        results = {emitAtomic(b, run, stored.front())};
      else if (directCopy)
        emitAsyncCopy(b, makeRun(directCopy->load, first, b.boolean(true)), run,
                      directCopy->length);
      else
        emitStore(b, run, stored);
    }
    if (!isa<StoreOp>(op))
      for (auto [each, result] : llvm::zip_equal(iterations, results))
        each->values.map(op.getResult(0), result);
  }

  ParallelOp loop;
  FragmentLayout layout;
  int rank;
  int64_t batch;
  Dependences dependences;
  DenseMap<Operation *, std::optional<IndexMap>> maps;
  tile::Builder b;
  /// The thread's first iteration, in i32.
  SmallVector<Value> base;
  /// Whether this is the first replica of its iterations, which alone writes
  /// memory.
  Value isOwner;
  Value takesPart;
  /// Set if the loop prefetches into a ring's slot with asynchronous copies.
  std::optional<DirectCopy> directCopy;
};
} // namespace

void tile::distribute(ParallelOp loop) {
  loop.walk(unrollIfIndexingRegisters);
  Distributor(loop).run();
  loop.erase();
}
