//===- ParallelLoops.cpp - A thread's share of a parallel loop ------------===//

#include "ParallelLoops.h"

#include "Lockstep.h"
#include "Tile/Analysis/Elements.h"

#include "Tile/Conversion/Common/Storage.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Assert.h"
#include "Tile/Support/Remarks.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

static bool usesFragment(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), llvm::IsaPred<FragmentType>);
}

/// Registers have no addresses, so an array that a short loop indexes stays in
/// them only if that loop is unrolled. LLVM gets those that were too large for
/// tile-unroll-loops.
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

/// Whether each of a thread's iterations may reach another element, unlike the
/// load of a row's index or scale.
static bool changesInEachIteration(Operation *access, ParallelOp loop) {
  return llvm::all_of(
      loop.getLayoutAttr().getValue().getRegisters(), [&](const Digit &digit) {
        SlopeAnalysis slopes(access, loop.getBody()->getArgument(digit.dim),
                             digit.stride == 1 ? 2 : 0);
        return llvm::any_of(getIndices(access), [&](Value index) {
          return slopes.getSlope(index) != 0;
        });
      });
}

static void remarkOnNarrowAccesses(ParallelOp loop) {
  constexpr int64_t kManyInLoop = 8;
  constexpr int64_t kMany = 32;
  // A persistent kernel's loop over the grid repeats no work.
  auto outer = loop->getParentOfType<LoopLikeOpInterface>();
  int64_t many =
      outer && !outer->hasAttr(kPersistentAttr) ? kManyInLoop : kMany;
  if (loop.getLayoutAttr().getValue().getRegisterCount() < many)
    return;
  for (Operation *op : collect<Operation *>(loop)) {
    if (!isa<LoadOp, StoreOp>(op) || !isa<MemRefType>(getArrayType(op)) ||
        RunShape::of(op).length > 1 || !changesInEachIteration(op, loop))
      continue;
    if (std::string reason = explainShortRun(op); !reason.empty())
      remarkMissed(op->getLoc(), topic::kVectors,
                   Twine(isa<LoadOp>(op) ? "load" : "store") +
                       " moves one element at a time, because " + reason);
  }
}

/// A plain copy out of a tensor keeps its vectors whole, with no narrow arm. So
/// its batch is sized in vectors, and narrow elements get as many loads in
/// flight as wide ones.
static int64_t findBatchLimit(ParallelOp loop, Registers registers) {
  constexpr int64_t kLoadsInFlight = 8;
  constexpr int64_t kLongBatch = 128;
  if (registers == Registers::Scarce)
    return kMaxBatch;
  auto actions = llvm::filter_to_vector(
      llvm::make_pointer_range(*loop.getBody()), std::not_fn(isHarmless));
  auto load = actions.size() == 2 ? dyn_cast<LoadOp>(actions[0]) : nullptr;
  auto store = load ? dyn_cast<StoreOp>(actions[1]) : nullptr;
  if (!store || !isa<MemRefType>(getArrayType(load)) || usesFragment(store))
    return kMaxBatch;
  RunShape from = RunShape::of(load);
  RunShape to = RunShape::of(store);
  // With few warps on an SM, only a thread's own loads hide one another.
  if (registers == Registers::Plenty && from.length > 1 &&
      from.alignment >= RunAlignment::Assumed &&
      getElementBits(getArrayType(load)) <= 32)
    return kLongBatch;
  bool staysWhole = store.getValue() == load.getResult() &&
                    from.alignment >= RunAlignment::Assumed &&
                    to.alignment == RunAlignment::Proven &&
                    from.length == to.length && from.step == to.step;
  return std::max(kMaxBatch, staysWhole ? kLoadsInFlight * from.length : 0);
}

namespace {
class Distributor {
public:
  Distributor(ParallelOp loop, int64_t batchLimit)
      : loop(loop), layout(loop.getLayoutAttr().getValue()),
        rank(static_cast<int>(loop.getExtents().size())),
        batch(chooseBatch(layout.getRegisters(), batchLimit)), b(loop),
        directCopy(BatchAccesses::findDirectCopy(loop)) {}

  void run() {
    TILE_ASSERT(layout.getRegisterCount() % batch == 0,
                "batches must tile the iterations of a thread");
    Value thread = emitThreadId(b);
    if (directCopy && getChip(loop).asyncCopy->fillsByWarps)
      thread = emitSwizzledThread(thread);
    base = b.decode(layout.getThreads(), thread, rank);
    Value isOwner = emitIsFirstReplica(thread);
    takesPart = wouldRaceOnReplicas(loop) ? isOwner : b.boolean(true);
    always = b.boolean(true);
    lockstep.emplace(b, loop, isOwner);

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

  /// A direct load to LDS writes each lane's chunk at a fixed place, so the
  /// lane loads the chunk that the swizzle puts there.
  Value emitSwizzledThread(Value thread) {
    auto tile = cast<SharedType>(getArrayType(directCopy->store));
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
        decode(layout.getRegisters(), number, rank), takesPart, always, {}};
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
    lockstep->emit(*loop.getBody(), iterations);
  }

  ParallelOp loop;
  FragmentLayout layout;
  int rank;
  int64_t batch;
  tile::Builder b;
  /// The thread's first iteration, in i32.
  SmallVector<Value> base;
  Value takesPart;
  Value always;
  std::optional<DirectCopy> directCopy;
  std::optional<Lockstep> lockstep;
};
} // namespace

void tile::distribute(ParallelOp loop, Registers registers) {
  remarkOnNarrowAccesses(loop);
  loop.walk(unrollIfIndexingRegisters);
  Distributor(loop, findBatchLimit(loop, registers)).run();
  loop.erase();
}
