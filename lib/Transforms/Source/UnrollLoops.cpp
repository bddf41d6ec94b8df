//===- UnrollLoops.cpp - Constant indices for registers and runs ----------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Debug.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::tile {
#define GEN_PASS_DEF_UNROLLLOOPSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

#define DEBUG_TYPE "tile-unroll-loops"

TILE_STATISTIC(numUnrolled, "Loops that were unrolled");

/// Bounds on the ops that one thread runs, counting each once.
static constexpr int64_t kMaxOpsForRegisters = 16384;
static constexpr int64_t kMaxOpsForRuns = 2048;
/// A tile op counts as a loop with so many ops.
static constexpr int64_t kOpsOfTileOp = 4;

/// How often a thread's code repeats `op`, for its share of the elements.
static int64_t countCopies(Operation *op) {
  int64_t elements = 1;
  if (auto loop = op->getParentOfType<ParallelOp>())
    elements = llvm::product_of(loop.getExtents());
  else if (op->hasTrait<Collective>())
    for (Type type : op->getOperandTypes())
      if (isa<FragmentType, SharedType>(type))
        elements = std::max(
            elements, kOpsOfTileOp * cast<ShapedType>(type).getNumElements());
  return llvm::divideCeilSigned(elements, countThreads(op));
}

static int64_t estimateSize(scf::ForOp loop) {
  int64_t size = 0;
  loop.getBody()->walk([&](Operation *op) { size += countCopies(op); });
  return size;
}

/// The element accesses whose indices are computed from the loop's counter.
static SetVector<Operation *> findIndexedAccesses(scf::ForOp loop) {
  SetVector<Operation *> accesses;
  SetVector<Value> reached;
  reached.insert(loop.getInductionVar());
  for (size_t next = 0; next < reached.size(); ++next)
    for (Operation *user : reached[next].getUsers()) {
      if (isElementAccess(user) &&
          llvm::is_contained(getIndices(user), reached[next]))
        accesses.insert(user);
      else if (auto inner = dyn_cast<scf::ForOp>(user))
        reached.insert(inner.getInductionVar());
      else if (isMemoryEffectFree(user))
        reached.insert_range(user->getResults());
    }
  return accesses;
}

/// The branch round all that `loop` does, if arithmetic alone decides it.
static scf::IfOp findGuard(scf::ForOp loop) {
  auto ops = loop.getBody()->without_terminator();
  auto guard = dyn_cast_if_present<scf::IfOp>(
      loop.getBody()->getTerminator()->getPrevNode());
  return guard && !guard.elseBlock() && loop.getNumResults() == 0 &&
                 !loop.isDefinedOutsideOfLoop(guard.getCondition()) &&
                 llvm::all_of(ops,
                              [&](Operation &op) {
                                return &op == guard || isHarmless(&op);
                              })
             ? guard
             : scf::IfOp();
}

/// How many iterations of `loop` fill a vector for `access`, if the parallel
/// loop's own iterations cannot.
static int64_t countIterationsInVector(scf::ForOp loop, Operation *access) {
  auto parallel = loop->getParentOfType<ParallelOp>();
  ValueRange indices = getIndices(access);
  if (!parallel || indices.empty() ||
      (access->getParentOp() != loop &&
       access->getParentOp() != findGuard(loop)) ||
      isa<FragmentType>(getArrayType(access)))
    return 1;
  auto findStep = [&](Value variable) -> int64_t {
    SlopeAnalysis slopes(access, variable, 0, Trust::NoOverflow);
    auto isFixed = [&](Value index) { return slopes.getSlope(index) == 0; };
    return llvm::all_of(indices.drop_back(), isFixed)
               ? std::abs(slopes.getSlope(indices.back()).value_or(0))
               : 0;
  };
  int64_t step = findStep(loop.getInductionVar()) *
                 getConstantIntValue(loop.getStep()).value_or(0);
  if (step < 1 || step > 2 ||
      llvm::any_of(parallel.getBody()->getArguments(),
                   [&](Value variable) { return findStep(variable) == 1; }))
    return 1;
  return elementsIn(getArrayType(access), getChip(loop).maxVectorBytes) / step;
}

/// Emits `count` iterations of `loop` from `first` on, and gives what they
/// carry. Upstream's unrolling cannot be included: its header declares a
/// function `mlir::tile`.
static SmallVector<Value> emitIterations(tile::Builder &b, scf::ForOp loop,
                                         Value first, int64_t count,
                                         SmallVector<Value> carried) {
  for (int64_t number : llvm::seq(count)) {
    IRMapping values;
    values.map(loop.getInductionVar(),
               b.add(first, b.mul(loop.getStep(), number)));
    values.map(loop.getRegionIterArgs(), carried);
    for (Operation &op : loop.getBody()->without_terminator())
      b.clone(op, values);
    for (auto [value, yielded] :
         llvm::zip_equal(carried, loop.getYieldedValues()))
      value = values.lookupOrDefault(yielded);
  }
  return carried;
}

static void unrollWhole(scf::ForOp loop, int64_t count) {
  tile::Builder b(loop);
  loop.replaceAllUsesWith(
      emitIterations(b, loop, loop.getLowerBound(), count, loop.getInitArgs()));
  loop.erase();
}

/// Accesses under separate branches cannot join. So a copy without `guard` runs
/// if all iterations would pass it.
static void unrollUnguarded(scf::ForOp loop, scf::IfOp guard, int64_t count) {
  tile::Builder b(loop);
  std::vector<IRMapping> iterations(count);
  Value allPass = b.boolean(true);
  for (auto [number, values] : llvm::enumerate(iterations)) {
    values.map(loop.getInductionVar(),
               b.add(loop.getLowerBound(),
                     b.mul(loop.getStep(), static_cast<int64_t>(number))));
    for (Operation *op = &loop.getBody()->front(); op != guard;
         op = op->getNextNode())
      b.clone(*op, values);
    allPass = b.bitAnd(values.lookup(guard.getCondition()), allPass);
  }
  auto branch = scf::IfOp::create(b, allPass, /*withElseRegion=*/true);
  b.setInsertionPoint(branch.thenYield());
  for (IRMapping &values : iterations)
    for (Operation &op : guard.thenBlock()->without_terminator())
      b.clone(op, values);
  loop->moveBefore(branch.elseYield());
  unrollWhole(loop, count);
}

/// `loop` stays, for the iterations that fill no group.
static void unrollBy(scf::ForOp loop, int64_t factor) {
  tile::Builder b(loop);
  Value first = loop.getLowerBound();
  Value stride = b.mul(loop.getStep(), factor);
  Value groups =
      b.div(b.sub(b.max(loop.getUpperBound(), first), first), stride);
  auto unrolled = scf::ForOp::create(
      b, b.zero(groups.getType()), groups, b.integer(groups.getType(), 1),
      loop.getInitArgs(),
      [&](OpBuilder &, Location, Value group, ValueRange carried) {
        scf::YieldOp::create(
            b, emitIterations(b, loop, b.add(first, b.mul(group, stride)),
                              factor, carried));
      });
  loop.setLowerBound(b.add(first, b.mul(groups, stride)));
  loop.getInitArgsMutable().assign(unrolled.getResults());
}

/// A thread's variables are elements of fragments. The analyses see that one
/// stays the same only if it is loaded before the loop.
static void hoistVariables(scf::ForOp loop) {
  if (!loop->getParentOfType<ParallelOp>())
    return;
  for (LoadOp load : collect<LoadOp>(loop))
    if (isa<FragmentType>(getArrayType(load)) &&
        !mayWrite(loop, Memory::of(load.getArray())) &&
        llvm::all_of(load->getOperands(), [&](Value operand) {
          return loop.isDefinedOutsideOfLoop(operand);
        }))
      load->moveBefore(loop);
}

/// `allowsRest` says whether a loop may remain.
static LogicalResult unroll(scf::ForOp loop, bool allowsRest) {
  hoistVariables(loop);
  bool indexesRegisters = false;
  int64_t factor = 1;
  for (Operation *access : findIndexedAccesses(loop)) {
    indexesRegisters |= isa<FragmentType>(getArrayType(access));
    factor = std::max(factor, countIterationsInVector(loop, access));
  }
  if (!indexesRegisters && factor == 1)
    return failure();

  scf::IfOp guard = factor > 1 ? findGuard(loop) : scf::IfOp();
  int64_t size = estimateSize(loop);
  std::optional<APInt> known = loop.getStaticTripCount();
  auto count = static_cast<int64_t>(known ? known->getLimitedValue(INT32_MAX)
                                          : INT32_MAX);
  auto fits = [&](int64_t iterations, int64_t ops) {
    return count <= iterations && count * size <= ops;
  };
  // In thread code, a small body may repeat for as many elements as registers
  // hold.
  bool isWhole =
      indexesRegisters
          ? fits(kMaxUnrolledIterations, kMaxOpsForRegisters) ||
                (loop->getParentOfType<ParallelOp>() &&
                 fits(getChip(loop).maxRegistersPerThread, kMaxOpsForRuns))
          : fits(2 * factor, kMaxOpsForRuns);
  if (!isWhole && (!allowsRest || factor == 1 || guard ||
                   loop.getUnsignedCmp() || factor * size > kMaxOpsForRuns))
    return failure();
  TILE_LOG(loop.getLoc()) << "unrolled by " << (isWhole ? count : factor);
  // Copies of an allocation would each take shared memory.
  for (SharedOp tile : collect<SharedOp>(loop))
    tile->moveBefore(loop);
  if (guard)
    unrollUnguarded(loop, guard, count);
  else if (isWhole)
    unrollWhole(loop, count);
  else
    unrollBy(loop, factor);
  return success();
}

namespace {
struct UnrollLoopsPass : tile::impl::UnrollLoopsPassBase<UnrollLoopsPass> {
  /// Returns whether it has unrolled any.
  FailureOr<bool> unrollAll(bool allowsRest) {
    int64_t count = 0;
    auto unrollIn = [&](LaunchOp launch) {
      for (scf::ForOp loop : collect<scf::ForOp>(launch))
        count += succeeded(unroll(loop, allowsRest));
      return success();
    };
    OpPassManager simplify(ModuleOp::getOperationName());
    simplify.addPass(createSimplifyPass());
    // That merges slices, and each user needs its own.
    simplify.addPass(createFoldViewsPass());
    if (failed(
            forEachLaunch(getOperation(), Progress::Specialized, unrollIn)) ||
        (count > 0 && failed(runPipeline(simplify, getOperation()))))
      return failure();
    numUnrolled += count;
    return count > 0;
  }

  void runOnOperation() override {
    // Unrolling a loop may give constant bounds to those inside it.
    FailureOr<bool> hasChanged = true;
    while (succeeded(hasChanged) && *hasChanged)
      hasChanged = unrollAll(/*allowsRest=*/false);
    if (failed(hasChanged) || failed(unrollAll(/*allowsRest=*/true)))
      signalPassFailure();
  }
};
} // namespace
