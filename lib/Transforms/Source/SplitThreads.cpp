//===- SplitThreads.cpp - Loop fission of per-thread code -----------------===//

#include "Fission.h"
#include "Locals.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/Uniformity.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Allocations.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SPLITTHREADSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// The layout that gives each thread one index of dimension 0, and all the
/// elements that follow from it.
static FragmentLayoutAttr getPrivateLayout(Operation *user,
                                           ArrayRef<int64_t> own) {
  FragmentLayout layout = FragmentLayout().spread(0, countThreads(user));
  for (auto dim = static_cast<int>(own.size()); dim >= 1; --dim)
    layout = layout.repeat(dim, own[dim - 1]);
  return FragmentLayoutAttr::get(user->getContext(), layout);
}

static Value allocatePrivate(Operation *user, Location loc,
                             ArrayRef<int64_t> own, Type element) {
  SmallVector<int64_t> shape = {countThreads(user)};
  llvm::append_range(shape, own);
  return allocateFragment(user, loc, shape, element,
                          getPrivateLayout(user, own));
}

static LogicalResult replaceByFragment(LocalOp local) {
  LocalType type = local.getType();
  if (type.getRank() == kMaxRank ||
      type.getNumElements() > kMaxElementsPerThread)
    return local.emitOpError("may have at most ")
           << kMaxRank - 1 << " dimensions and " << kMaxElementsPerThread
           << " elements";
  Value thread = local->getParentOfType<ThreadsOp>().getBody()->getArgument(0);
  Type stored = getStoredType(type.getElementType());
  Value fragment =
      allocatePrivate(local, local.getLoc(), type.getShape(), stored);
  for (Operation *access : llvm::to_vector(local->getUsers())) {
    tile::Builder b(access);
    SmallVector<Value> indices = {thread};
    llvm::append_range(indices, getIndices(access));
    if (auto store = dyn_cast<StoreOp>(access)) {
      StoreOp::create(b, convertForStorage(b, store.getValue(), stored),
                      fragment, indices);
    } else {
      auto load = cast<LoadOp>(access);
      auto own = LoadOp::create(b, fragment, indices);
      if (TypedAttr pad = load.getPadAttr())
        own.setPadAttr(reinterpret(pad, stored));
      load.replaceAllUsesWith(convertForStorage(b, own, load.getType()));
    }
    access->erase();
  }
  local.erase();
  return success();
}

namespace {
class ThreadFission : public Fission {
public:
  explicit ThreadFission(ThreadsOp threads)
      : Fission(threads), analysis(threads) {}

private:
  bool isBarrier(Operation *op) const override { return isBlockWide(op); }
  bool canRunOutside(Operation *op) const override {
    bool onlyReads = isa<LoadOp>(op) || isMemoryEffectFree(op) ||
                     op->hasTrait<OpTrait::HasRecursiveMemoryEffects>();
    auto isUniform = [&](Value operand) { return !analysis.get(operand); };
    return onlyReads && llvm::all_of(op->getOperands(), isUniform);
  }
  Value findDivergence(Value value) const override {
    return analysis.get(value).source;
  }
  bool canCutWithoutBarrier() const override { return true; }
  StringRef explainObstacle() const override {
    return "may differ between threads";
  }
  Operation *createPiece(tile::Builder &b) override {
    return ParallelOp::create(b, countThreads(whole),
                              getPrivateLayout(whole, {}));
  }
  Value allocateCells(Location loc, Type element) override {
    return allocatePrivate(whole, loc, {}, element);
  }
  Value emitMemberIndex(tile::Builder &, Block &piece) override {
    return piece.getArgument(0);
  }

  UniformityAnalysis analysis;
};
} // namespace

/// Only the whole block can run a pipelined loop, even one with no barrier.
static void settlePipelinedLoops(ThreadsOp threads) {
  SmallVector<PipelinedOp> loops = collect<PipelinedOp>(threads);
  if (loops.empty())
    return;
  UniformityAnalysis analysis(threads);
  auto divergent = llvm::filter_to_vector(loops, [&](PipelinedOp loop) {
    return static_cast<bool>(analysis.getControl(loop));
  });
  llvm::for_each(divergent, replaceByPlainLoop);
  for (PipelinedOp loop : collect<PipelinedOp>(threads)) {
    auto b = OpBuilder::atBlockBegin(loop.getBody());
    SyncThreadsOp::create(b, loop.getLoc());
  }
}

static LogicalResult splitThreads(LaunchOp launch) {
  for (LocalOp local : collect<LocalOp>(launch))
    if (failed(replaceByFragment(local)))
      return failure();
  llvm::for_each(collect<ThreadsOp>(launch), settlePipelinedLoops);
  for (ThreadsOp threads : collect<ThreadsOp>(launch))
    if (failed(ThreadFission(threads).run()))
      return failure();
  for (SyncThreadsOp barrier : collect<SyncThreadsOp>(launch))
    barrier.erase();
  return success();
}

namespace {
struct SplitThreadsPass : tile::impl::SplitThreadsPassBase<SplitThreadsPass> {
  void runOnOperation() override {
    if (failed(
            forEachLaunch(getOperation(), Progress::Specialized, splitThreads)))
      signalPassFailure();
  }
};
} // namespace
