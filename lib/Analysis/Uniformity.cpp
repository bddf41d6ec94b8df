//===- Uniformity.cpp - Which threads agree on a value --------------------===//

#include "Tile/Analysis/Uniformity.h"
#include "mlir/Analysis/SliceAnalysis.h"

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Integers.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Assert.h"
#include "mlir/Analysis/DataFlowFramework.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace mlir;
using namespace mlir::tile;

static constexpr int64_t kWarpsInWarpgroup = 4;

StringRef tile::stringifyUniformity(Uniformity uniformity) {
  static constexpr std::array kNames = {"block", "warpgroup", "warp", "thread"};
  return kNames[llvm::to_underlying(uniformity)];
}

bool tile::isBlockWide(Operation *op) {
  if (auto print = dyn_cast<PrintOp>(op))
    return llvm::any_of(print.getValues().getTypes(),
                        llvm::IsaPred<ShapedType>);
  return op->hasTrait<Collective>() && !isa<PipelinedOp>(op);
}

SmallVector<Operation *> tile::listBranches(Operation *op) {
  SmallVector<Operation *> branches = {op};
  for (Region &region : op->getRegions())
    if (!region.empty() && region.front().mightHaveTerminator())
      branches.push_back(region.front().getTerminator());
  return branches;
}

RegionBranchSuccessorMapping tile::getForwarded(Operation *op) {
  RegionBranchSuccessorMapping forwarded;
  if (auto branch = dyn_cast<RegionBranchOpInterface>(op))
    branch.getSuccessorOperandInputMapping(forwarded);
  return forwarded;
}

/// Whether `op` gives one result in each aligned run of `length` threads,
/// although its operands differ there, as `thread / 32` and `thread < 64` do.
static bool mergesRuns(Operation *op, BlockArgument thread, int64_t length) {
  return isa<arith::CmpIOp, arith::DivUIOp, arith::DivSIOp, arith::FloorDivSIOp,
             arith::ShRUIOp, arith::ShRSIOp, arith::AndIOp>(op) &&
         SlopeAnalysis(op, thread, length, Trust::Checked)
                 .getSlope(op->getResult(0)) == 0;
}

/// The local array that `op` stores to, or null.
static Value getWrittenLocal(Operation *op) {
  auto store = dyn_cast<StoreOp>(op);
  return store && isOnLocal(op) ? Memory::of(store.getArray()).root : nullptr;
}

namespace {
/// The divergence of a value, or of the op before a program point.
struct DivergenceState : AnalysisState {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(DivergenceState)
  using AnalysisState::AnalysisState;

  void print(raw_ostream &os) const override {
    os << stringifyUniformity(divergence.uniformity);
  }

  Divergence divergence;
};

/// Upstream's sparse analyses follow neither control dependences nor stores, so
/// this one states its own dependences.
class DivergencePropagation : public DataFlowAnalysis {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(DivergencePropagation)

  DivergencePropagation(DataFlowSolver &solver, BlockArgument thread,
                        function_ref<bool(Operation *)> isPerThread,
                        Operation *within)
      : DataFlowAnalysis(solver), thread(thread), isPerThread(isPerThread),
        within(within),
        warpSize(getChip(thread.getOwner()->getParentOp()).warpSize) {}

  LogicalResult initialize(Operation *threadCode) override {
    update(Value(thread), {Uniformity::Thread, thread});
    threadCode->getRegion(0).walk<WalkOrder::PreOrder>(
        [&](Operation *op) { (void)visit(getProgramPointAfter(op)); });
    return success();
  }

  LogicalResult visit(ProgramPoint *point) override {
    current = point;
    Operation *op = point->getPrevOp();
    Divergence execution;
    if (!within || !op->getParentOp()->isAncestor(within))
      execution = read(getProgramPointAfter(op->getParentOp()));
    execution.join(op->getNumRegions() == 0 ? visitPlainOp(op, execution)
                                            : visitRegionOp(op));
    update(point, execution);
    if (Value array = getWrittenLocal(op))
      update(array, execution);
    return success();
  }

private:
  /// The op that is being visited is visited again when the answer changes.
  template <typename Anchor>
  Divergence read(Anchor anchor) {
    return getOrCreateFor<DivergenceState>(current, anchor)->divergence;
  }

  template <typename Anchor>
  void update(Anchor anchor, Divergence divergence) {
    if (!divergence)
      return;
    auto *state = getOrCreate<DivergenceState>(anchor);
    if (divergence.uniformity <= state->divergence.uniformity)
      return;
    state->divergence = divergence;
    propagateIfChanged(state, ChangeResult::Change);
  }

  /// The coarsest level whose groups of threads pass the test.
  Uniformity findLevel(function_ref<bool(int64_t)> holdsForRunsOf) const {
    if (!holdsForRunsOf(warpSize))
      return Uniformity::Thread;
    return holdsForRunsOf(kWarpsInWarpgroup * warpSize) ? Uniformity::Warpgroup
                                                        : Uniformity::Warp;
  }

  /// Slopes do not know of the ops that count as different in each thread.
  bool usesPerThreadOp(Operation *op) const {
    if (!isPerThread)
      return false;
    BackwardSliceOptions options;
    options.omitUsesFromAbove = false;
    options.filter = [&](Operation *each) {
      return thread.getOwner()->findAncestorOpInBlock(*each) != nullptr;
    };
    SetVector<Operation *> slice;
    return failed(getBackwardSlice(op, &slice, options)) ||
           llvm::any_of(slice, [&](Operation *each) {
             return llvm::any_of(collect<Operation *>(each), isPerThread);
           });
  }

  /// Updates the results, and gives the divergence of the op's own action.
  Divergence visitPlainOp(Operation *op, Divergence control) {
    Divergence action;
    for (Value operand : op->getOperands())
      action.join(read(operand));
    // An atomic of a parallel loop belongs to its iteration, and to no thread.
    bool isAtomicOfThread =
        isa<AtomicOp>(op) && (control || !op->getParentOfType<ParallelOp>());
    if (isAtomicOfThread ||
        (isa<LocalOp, LoadOp>(op) && isPerThread && isPerThread(op)))
      action.join({Uniformity::Thread, op->getResult(0)});

    Divergence result = action;
    if (action)
      result.uniformity = std::min(
          action.uniformity, findLevel([&](int64_t length) {
            return mergesRuns(op, thread, length) && !usesPerThreadOp(op);
          }));
    if (op->hasTrait<WarpCollective>()) {
      result = {findLevelOfWarpOp(op),
                op->getNumResults() ? op->getResult(0) : Value(thread)};
      action.join({Uniformity::Warp, result.source});
    }
    if (isa<CountThreadsOp>(op))
      return {};
    for (Value value : op->getResults())
      update(value, result);
    return action;
  }

  Uniformity findLevelOfWarpOp(Operation *op) {
    if (auto shuffle = dyn_cast<ShuffleOp>(op);
        shuffle && !shuffle.getButterfly())
      return std::max(Uniformity::Warp, read(shuffle.getLane()).uniformity);
    return isa<BallotOp, ReduceLanesOp>(op) ? Uniformity::Warp
                                            : Uniformity::Thread;
  }

  /// Whether it matters which thread runs an iteration.
  Divergence findOwnership(ParallelOp loop) {
    Divergence found;
    for (Value input : getInputs(loop))
      found.join(read(input));
    loop.walk([&](Operation *op) {
      if (auto local = dyn_cast<LocalOp>(op))
        found.join(read(Value(local)));
      if (op->hasTrait<WarpCollective>())
        found.join({Uniformity::Thread, thread});
      Value array = getWrittenLocal(op);
      if (array && !loop->isAncestor(array.getDefiningOp()))
        found.join({Uniformity::Thread, array});
    });
    return found ? Divergence{Uniformity::Thread, found.source} : found;
  }

  /// The operands that choose the path through `op` are those that neither it
  /// nor its terminators forward.
  Divergence findPath(Operation *op,
                      const RegionBranchSuccessorMapping &forwarded) {
    if (auto loop = dyn_cast<ParallelOp>(op))
      return findOwnership(loop);
    if (auto selection = dyn_cast<OnThreadsOp>(op)) {
      auto [first, end] = selection.getThreadRange();
      return {findLevel([&](int64_t length) {
                return first % length == 0 && end % length == 0;
              }),
              thread};
    }
    Divergence path;
    for (Operation *branch : listBranches(op))
      for (OpOperand &operand : branch->getOpOperands())
        if (!forwarded.contains(&operand))
          path.join(read(operand.get()));
    return path;
  }

  /// Updates the results and the regions' arguments, and gives the divergence
  /// of the path through the op.
  Divergence visitRegionOp(Operation *op) {
    RegionBranchSuccessorMapping forwarded = getForwarded(op);
    for (auto &[operand, inputs] : forwarded)
      for (Value input : inputs)
        update(input, read(operand->get()));

    Divergence path = findPath(op, forwarded);
    for (Value result : op->getResults())
      update(result, path);
    for (Region &region : op->getRegions())
      for (Value argument : region.getArguments())
        update(argument, path);
    return path;
  }

  BlockArgument thread;
  function_ref<bool(Operation *)> isPerThread;
  Operation *within;
  int64_t warpSize;
  ProgramPoint *current = nullptr;
};
} // namespace

UniformityAnalysis::UniformityAnalysis(
    Operation *threadCode, function_ref<bool(Operation *)> isPerThread,
    Operation *within) {
  TILE_ASSERT((isa<SimtOp, ThreadsOp>(threadCode)), "expected per-thread code");
  DataFlowSolver solver;
  solver.load<DivergencePropagation>(threadCode->getRegion(0).getArgument(0),
                                     isPerThread, within);
  // No visit fails.
  (void)solver.initializeAndRun(threadCode);

  auto lookup = [&](auto anchor) {
    const auto *state = solver.lookupState<DivergenceState>(anchor);
    return state ? state->divergence : Divergence();
  };
  threadCode->walk([&](Operation *op) {
    if (Divergence found = lookup(solver.getProgramPointAfter(op)))
      ops[op] = found;
    SmallVector<Value> defined(op->getResults());
    for (Region &region : op->getRegions())
      llvm::append_range(defined, region.getArguments());
    for (Value value : defined)
      if (Divergence found = lookup(value))
        values[value] = found;
  });
}
