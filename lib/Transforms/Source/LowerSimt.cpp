//===- LowerSimt.cpp - SIMT code as block code or explicit threads --------===//

#include "ImplicitBarriers.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Uniformity.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_LOWERSIMTPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// An array that has not been promoted lies in each thread's registers, so the
/// block cannot read it, even if all threads hold the same.
static UniformityAnalysis analyzeAsStored(SimtOp simt) {
  return UniformityAnalysis(simt, llvm::IsaPred<LocalOp>);
}

static LogicalResult requireEarlierPasses(SimtOp simt) {
  for (Operation *op : collect<Operation *>(simt)) {
    if (isa<OnThreadsOp, RegisterBudgetOp>(op))
      return reportMissingPass(op, "tile-partition-roles");
    if (isa<ThreadReturnOp, CountThreadsOp>(op))
      return reportMissingPass(op, "tile-converge-block");
    if (op->hasTrait<Collective>() && op->getParentOfType<ParallelOp>())
      return reportMissingPass(op, "tile-normalize-loops");
  }
  return success();
}

static void explainSource(InFlightDiagnostic &error, Value source) {
  if (isa<BlockArgument>(source))
    return;
  Diagnostic &note = error.attachNote(source.getLoc());
  if (source.getDefiningOp<AtomicOp>())
    note << "each thread gets its own result of this atomic";
  else if (source.getDefiningOp()->hasTrait<WarpCollective>())
    note << "each warp gets its own result of this op";
  else
    note << "each thread has its own " << describeArray(source, "such array");
}

/// A parallel loop may use what differs by thread, but all threads must reach
/// the loop.
static LogicalResult checkConvergence(SimtOp simt,
                                      const UniformityAnalysis &analysis) {
  auto check = [&](Operation *op) -> WalkResult {
    Divergence divergence =
        isa<ParallelOp>(op) ? analysis.getControl(op) : analysis.get(op);
    if (!divergence || !isBlockWide(op))
      return success();
    InFlightDiagnostic error =
        emitError(op->getLoc())
        << "the whole block runs this together, so neither it nor a loop or "
           "branch round it may depend on the thread";
    explainSource(error, divergence.source);
    return error;
  };
  return failure(
      simt.getBody()->walk<WalkOrder::PreOrder>(check).wasInterrupted());
}

/// Puts a barrier on each side of `op`.
static void isolate(Operation *op) {
  tile::Builder b(op);
  SyncThreadsOp::create(b);
  b.setInsertionPointAfter(op);
  SyncThreadsOp::create(b);
}

/// Lets only the first thread run `action`, and the loads and arithmetic just
/// before it that nothing else uses. Returns the branch.
static Operation *giveToFirstThread(Operation *action, Value thread) {
  Operation *previous = action->getPrevNode();
  tile::Builder b(action);
  auto branch = scf::IfOp::create(b, b.equal(thread, 0));
  action->moveBefore(branch.thenYield());
  auto isInBranch = [&](Operation *user) { return branch->isAncestor(user); };
  while (previous && wouldOpBeTriviallyDead(previous)) {
    Operation *op = std::exchange(previous, previous->getPrevNode());
    if (!op->use_empty() && llvm::all_of(op->getUsers(), isInBranch))
      op->moveBefore(&branch.thenBlock()->front());
  }
  return branch;
}

/// The stores and prints that all threads would make alike.
static SmallVector<Operation *> findUniformActions(SimtOp simt) {
  UniformityAnalysis analysis(simt);
  SmallVector<Operation *> actions;
  simt.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isBlockWide(op))
      return WalkResult::skip();
    if (isa<StoreOp, PrintOp>(op) && !isOnLocal(op) && !analysis.get(op))
      actions.push_back(op);
    return WalkResult::advance();
  });
  return actions;
}

/// Whether the barriers on each side of `store` would order something in
/// `statement` that barriers round the whole of it would not.
static bool needsInnerBarriers(StoreOp store, Operation *statement,
                               const UniformityAnalysis &analysis) {
  Memory memory = Memory::of(store.getArray());
  return llvm::any_of(collect<Operation *>(statement), [&](Operation *op) {
    if (isBlockWide(op) || op->hasTrait<Manual>() || isa<AtomicOp, FenceOp>(op))
      return true;
    // The first thread may make this load for the store.
    if (auto load = dyn_cast<LoadOp>(op);
        load && !analysis.get(op) &&
        mayWrite(statement, Memory::of(load.getArray())))
      return true;
    return op != store && op->getNumRegions() == 0 &&
           (mayRead(op, memory) || mayWrite(op, memory));
  });
}

/// The outermost loop of thread code round `store` that can run between one
/// pair of barriers, or null.
static Operation *findUndisturbedLoop(StoreOp store,
                                      const UniformityAnalysis &analysis) {
  Operation *found = nullptr;
  for (Operation *parent = store->getParentOp();
       isa<scf::ForOp, scf::IfOp>(parent) && parent->getNumResults() == 0;
       parent = parent->getParentOp()) {
    if (needsInnerBarriers(store, parent, analysis))
      break;
    if (isa<scf::ForOp>(parent) &&
        llvm::any_of(collect<Operation *>(parent), [&](Operation *op) {
          return static_cast<bool>(analysis.get(op));
        }))
      found = parent;
  }
  return found;
}

static void makeUniformActionsOnce(SimtOp simt,
                                   const UniformityAnalysis &analysis) {
  for (Operation *action : findUniformActions(simt)) {
    // The threads that hold the element can store it themselves.
    if (auto store = dyn_cast<StoreOp>(action);
        store && isa<FragmentType>(store.getArray().getType()) &&
        !analysis.get(action)) {
      Block *body =
          tile::Builder(action).parallel({1}, [](ValueRange) {}).getBody();
      action->moveBefore(body, body->end());
      continue;
    }
    bool needsBarriers = isa<StoreOp>(action) && !analysis.getControl(action);
    Operation *loop = needsBarriers
                          ? findUndisturbedLoop(cast<StoreOp>(action), analysis)
                          : nullptr;
    Operation *branch = giveToFirstThread(action, simt.getThread());
    // The barriers order the store with the other threads' accesses, even in a
    // tensor.
    if (needsBarriers)
      isolate(loop ? loop : branch);
  }
}

/// Emits the iterations of `loop` that its layout gives to `thread`.
static void emitOwnIterations(tile::Builder &b, ParallelOp loop, Value thread,
                              function_ref<void(ValueRange)> body) {
  const FragmentLayout &layout = loop.getLayoutAttr().getValue();
  int64_t rank = std::ssize(loop.getExtents());
  SmallVector<Value> first = b.decode(layout.getThreads(), thread, rank);
  b.repeat(b.index(layout.getRegisterCount()), [&](Value number) {
    SmallVector<Value> at = b.decode(layout.getRegisters(), number, rank);
    Value isInside = b.boolean(true);
    for (auto [index, offset, extent] :
         llvm::zip_equal(at, first, loop.getExtents())) {
      index = b.add(offset, index);
      isInside = b.bitAnd(b.less(index, extent), isInside);
    }
    b.when(isInside, [&] { body(at); });
  });
}

/// Emits every n-th iteration of `loop`, for one of n threads.
static void emitStridedIterations(tile::Builder &b, ParallelOp loop,
                                  Value thread, int64_t threads,
                                  function_ref<void(ValueRange)> body) {
  int64_t iterations = llvm::product_of(loop.getExtents());
  b.repeat(b.index(llvm::divideCeilSigned(iterations, threads)), [&](Value k) {
    Value number = b.add(b.mul(k, threads), thread);
    Value isInside = iterations % threads == 0 ? b.boolean(true)
                                               : b.less(number, iterations);
    b.when(isInside, [&] {
      SmallVector<Value> variables;
      int64_t stride = iterations;
      for (int64_t extent : loop.getExtents()) {
        stride /= extent;
        // Even the first variable gets a remainder, which shows that it is in
        // range.
        variables.push_back(b.rem(b.div(number, stride), extent));
      }
      body(variables);
    });
  });
}

/// Replaces `loop` by each thread's loop over its own iterations.
static void distribute(ParallelOp loop, Value thread) {
  isolate(loop);
  tile::Builder b(loop);
  auto body = [&](ValueRange variables) {
    IRRewriter(b).inlineBlockBefore(loop.getBody(), &*b.getInsertionPoint(),
                                    variables);
  };
  int64_t threads = countThreads(loop);
  Value isSelected = b.boolean(true);
  if (auto first = loop->getAttrOfType<IntegerAttr>(kFirstThreadAttr)) {
    threads = loop->getAttrOfType<IntegerAttr>(kEndThreadAttr).getInt() -
              first.getInt();
    thread = b.sub(thread, first.getInt());
    isSelected = b.less(thread, threads);
  }
  b.when(isSelected, [&] {
    if (loop.getLayout() && threads == countThreads(loop))
      emitOwnIterations(b, loop, thread, body);
    else
      emitStridedIterations(b, loop, thread, threads, body);
  });
  loop.erase();
}

/// Applies the rules of `tile.simt` that `tile.threads` lacks.
static void makeRulesExplicit(SimtOp simt, const UniformityAnalysis &before) {
  makeUniformActionsOnce(simt, before);
  UniformityAnalysis analysis = analyzeAsStored(simt);
  insertImplicitBarriers(simt, analysis);
  auto isDivergentLoop = [&](Operation *op) {
    return isa<ParallelOp, PipelinedOp>(op) && analysis.get(op);
  };
  for (Operation *loop :
       llvm::filter_to_vector(collect<Operation *>(simt), isDivergentLoop)) {
    if (auto parallel = dyn_cast<ParallelOp>(loop))
      distribute(parallel, simt.getThread());
    else
      replaceByPlainLoop(cast<PipelinedOp>(loop));
  }
}

static LogicalResult lower(SimtOp simt) {
  if (failed(requireEarlierPasses(simt)))
    return failure();
  UniformityAnalysis analysis = analyzeAsStored(simt);
  if (failed(checkConvergence(simt, analysis)))
    return failure();
  auto isDivergent = [&](Operation *op) {
    return static_cast<bool>(analysis.get(op));
  };
  if (simt.getThread().use_empty() &&
      llvm::none_of(collect<Operation *>(simt), isDivergent)) {
    simt->getBlock()->getOperations().splice(simt->getIterator(),
                                             simt.getBody()->getOperations());
  } else {
    makeRulesExplicit(simt, analysis);
    tile::Builder b(simt);
    ThreadsOp::create(b).getRegion().takeBody(simt.getRegion());
  }
  simt.erase();
  return success();
}

namespace {
struct LowerSimtPass : tile::impl::LowerSimtPassBase<LowerSimtPass> {
  void runOnOperation() override {
    if (failed(requireProgress(getOperation(), Progress::Simt)))
      return signalPassFailure();
    SmallVector<SimtOp> regions = collect<SimtOp>(getOperation());
    if (regions.empty())
      markAllAnalysesPreserved();
    for (SimtOp simt : regions)
      if (failed(lower(simt)))
        return signalPassFailure();
    getOperation().walk([](ParallelOp loop) {
      loop->removeAttr(kFirstThreadAttr);
      loop->removeAttr(kEndThreadAttr);
    });
  }
};
} // namespace
