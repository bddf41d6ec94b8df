//===- Predication.cpp - Threads that pass an op together -----------------===//

#include "Tile/Transforms/Utils/Predication.h"

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/Evaluator.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Transforms/Utils/Allocations.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::BitVector;

static Value getThread(Operation *threadCode) {
  return threadCode->getRegion(0).getArgument(0);
}

std::optional<BitVector> tile::findSelectedThreads(Operation *threadCode,
                                                   Value condition) {
  BitVector selected(countThreads(threadCode));
  Evaluator evaluator;
  for (unsigned thread = 0; thread < selected.size(); ++thread) {
    evaluator.bind(getThread(threadCode), thread);
    std::optional<int64_t> holds = evaluator.getInteger(condition);
    if (!holds)
      return std::nullopt;
    selected[thread] = *holds != 0;
  }
  return selected;
}

std::pair<int64_t, int64_t> tile::getFirstRange(const BitVector &threads) {
  int first = threads.find_first();
  int end = threads.find_next_unset(first);
  return {first, end < 0 ? int64_t{threads.size()} : end};
}

static SmallVector<Value> emitZeros(tile::Builder &b, TypeRange types) {
  return llvm::map_to_vector(types, [&](Type type) { return b.zero(type); });
}

/// A branch whose first block is empty, and whose other side gives zeros.
static scf::IfOp emitBranch(tile::Builder &b, Value condition,
                            TypeRange types) {
  auto branch = scf::IfOp::create(b, types, condition, /*addThenBlock=*/true,
                                  /*addElseBlock=*/!types.empty());
  if (!types.empty()) {
    OpBuilder::InsertionGuard outside(b);
    b.setInsertionPointToStart(branch.elseBlock());
    scf::YieldOp::create(b, emitZeros(b, types));
  }
  return branch;
}

scf::IfOp tile::guard(ArrayRef<Operation *> ops, Value condition) {
  DenseSet<Operation *> inside(llvm::from_range, ops);
  Block *block = ops.front()->getBlock();
  auto isOutside = [&](OpOperand &use) {
    return !inside.contains(block->findAncestorOpInBlock(*use.getOwner()));
  };
  SmallVector<Value> results;
  for (Operation *op : ops)
    for (Value result : op->getResults())
      if (llvm::any_of(result.getUses(), isOutside))
        results.push_back(result);

  Builder b(ops.front());
  scf::IfOp branch = emitBranch(b, condition, ValueRange(results).getTypes());
  for (auto [inner, outer] : llvm::zip_equal(results, branch.getResults()))
    inner.replaceUsesWithIf(outer, isOutside);
  for (Operation *op : ops)
    op->moveBefore(branch.thenBlock(), branch.thenBlock()->end());
  b.setInsertionPointToEnd(branch.thenBlock());
  scf::YieldOp::create(b, results);
  return branch;
}

/// Unlike `and`, this does not pass on poison from a thread that is inactive.
static Value emitBoth(tile::Builder &b, Value isActive, Value condition) {
  return b.select(isActive, condition, b.boolean(false));
}

scf::WhileOp tile::moveToWhile(scf::ForOp loop) {
  tile::Builder b(loop);
  SmallVector<Value> start = {loop.getLowerBound()};
  llvm::append_range(start, loop.getInitArgs());
  auto test = [&](OpBuilder &, Location, ValueRange carried) {
    using enum arith::CmpIPredicate;
    scf::ConditionOp::create(b,
                             b.compare(loop.getUnsignedCmp() ? ult : slt,
                                       carried.front(), loop.getUpperBound()),
                             carried);
  };
  auto other = scf::WhileOp::create(b, ValueRange(start).getTypes(), start,
                                    test, nullptr);
  other.getAfter().takeBody(loop.getRegion());
  scf::YieldOp yield = other.getYieldOp();
  b.setInsertionPoint(yield);
  yield->insertOperands(
      0, b.add(other.getAfterArguments().front(), loop.getStep()));
  loop->replaceAllUsesWith(other.getResults().drop_front());
  return other;
}

namespace {
/// Which threads are meant to run some code.
struct Mask {
  Value isActive;
  /// The threads, if they are known, and so are the same each time.
  std::optional<BitVector> threads;
};

class Predicator {
public:
  Predicator(Operation *code, Uniformity group, bool forWarpOps)
      : code(code), group(group), forWarpOps(forWarpOps) {}

  void run();

private:
  bool isTarget(Operation *op) const {
    return forWarpOps ? op->hasTrait<WarpCollective>() : isBlockWide(op);
  }
  bool holds(Operation *root, function_ref<bool(Operation *)> test) const {
    return root
        ->walk([&](Operation *op) { return WalkResult(failure(test(op))); })
        .wasInterrupted();
  }
  bool holdsTarget(Operation *root) const {
    return holds(root, [&](Operation *op) { return isTarget(op); });
  }
  template <typename OpOrValue>
  bool isAgreed(OpOrValue each) const {
    return analysis->get(each).uniformity <= group;
  }

  void analyze();
  void visit(Block &block, const Mask &mask);
  bool runsUnguarded(Operation *op, const Mask &mask) const;
  bool mustEnter(Operation *op) const;
  void adapt(Operation *target, const Mask &mask) const;
  LogicalResult open(Operation *op, const Mask &mask);
  void open(scf::IfOp branch, const Mask &mask,
            const std::optional<BitVector> &selected);
  void open(scf::WhileOp loop, Value isActive);
  ValueRange nest(tile::Builder &b, Block &body, ValueRange arguments,
                  Value isEntered, Mask mask);
  Value emitAny(tile::Builder &b, Value condition) const;

  Operation *code;
  Uniformity group;
  bool forWarpOps;
  std::optional<UniformityAnalysis> analysis;
  /// The branches that the whole group now enters, but whose bodies still lack
  /// their predicates.
  SmallVector<std::pair<scf::IfOp, Mask>> pending;
  /// They are erased once the analysis is no longer in use.
  SmallVector<Operation *> replaced;
};
} // namespace

Value Predicator::emitAny(tile::Builder &b, Value condition) const {
  Value found = group == Uniformity::Block
                    ? CountThreadsOp::create(b, condition).getResult()
                    : BallotOp::create(b, condition).getResult();
  return b.compare(arith::CmpIPredicate::ne, found, 0);
}

/// Moves the ops of `body` to a new pending branch, and gives the operands of
/// its terminator.
ValueRange Predicator::nest(tile::Builder &b, Block &body, ValueRange arguments,
                            Value isEntered, Mask mask) {
  Operation *terminator = body.getTerminator();
  scf::IfOp branch = emitBranch(b, isEntered, terminator->getOperandTypes());
  IRRewriter rewriter(b);
  rewriter.mergeBlocks(&body, branch.thenBlock(), arguments);
  rewriter.setInsertionPoint(terminator);
  scf::YieldOp::create(rewriter, terminator->getLoc(),
                       terminator->getOperands());
  terminator->remove();
  terminator->dropAllReferences();
  replaced.push_back(terminator);
  pending.emplace_back(branch, std::move(mask));
  return branch.getResults();
}

void Predicator::open(scf::IfOp branch, const Mask &mask,
                      const std::optional<BitVector> &selected) {
  tile::Builder b(branch);
  std::array<SmallVector<Value>, 2> results;
  for (auto [side, region, own] :
       llvm::enumerate(branch->getRegions(), results)) {
    Value condition = b.bitXor(branch.getCondition(), b.boolean(side == 1));
    Mask inner{emitBoth(b, mask.isActive, condition), selected};
    if (selected) {
      if (side == 1)
        inner.threads->flip();
      *inner.threads &= *mask.threads;
    }
    if (region.empty() || (selected && inner.threads->none())) {
      own = emitZeros(b, branch.getResultTypes());
      continue;
    }
    // Code that needs no other thread keeps its own branch.
    bool isPlain = llvm::none_of(
        region.front(), [&](Operation &op) { return holdsTarget(&op); });
    Value isEntered = isPlain    ? inner.isActive
                      : selected ? b.boolean(true)
                                 : emitAny(b, inner.isActive);
    own = nest(b, region.front(), {}, isEntered, std::move(inner));
    if (isPlain)
      pending.pop_back();
  }
  for (auto [result, ifTrue, ifFalse] :
       llvm::zip_equal(branch.getResults(), results[0], results[1]))
    result.replaceAllUsesWith(b.select(branch.getCondition(), ifTrue, ifFalse));
}

/// The new loop also carries whether the thread is still active, and the
/// results that it had when it stopped.
void Predicator::open(scf::WhileOp loop, Value isActive) {
  tile::Builder b(loop);
  Value always = b.boolean(true);
  SmallVector<Value> kept = emitZeros(b, loop.getResultTypes());
  kept.insert(kept.begin(), isActive);
  SmallVector<Value> start = kept;
  llvm::append_range(start, loop.getInits());

  auto before = [&](OpBuilder &, Location, ValueRange carried) {
    Value wasActive = carried.front();
    SmallVector<Value> next =
        nest(b, *loop.getBeforeBody(), carried.drop_front(kept.size()), always,
             {wasActive, std::nullopt});
    next.front() = emitBoth(b, wasActive, next.front());
    for (size_t index = 1; index < next.size(); ++index)
      next[index] = b.select(wasActive, next[index], carried[index]);
    scf::ConditionOp::create(b, emitAny(b, next.front()), next);
  };
  auto after = [&](OpBuilder &, Location, ValueRange carried) {
    SmallVector<Value> next = carried;
    llvm::append_range(next, nest(b, *loop.getAfterBody(), carried.drop_front(),
                                  always, {carried.front(), std::nullopt}));
    scf::YieldOp::create(b, next);
  };
  auto other = scf::WhileOp::create(b, ValueRange(kept).getTypes(), start,
                                    before, after);
  loop->replaceAllUsesWith(other.getResults().drop_front());
}

/// Lets the whole group enter a divergent branch or loop. A tile op has no
/// meaning on threads that are unknown, so that fails.
LogicalResult Predicator::open(Operation *op, const Mask &mask) {
  auto branch = dyn_cast<scf::IfOp>(op);
  std::optional<BitVector> selected;
  if (branch && mask.threads)
    selected = findSelectedThreads(code, branch.getCondition());
  auto isTileOp = [](Operation *inner) {
    return isBlockWide(inner) && !isa<SyncThreadsOp, CountThreadsOp>(inner);
  };
  if (!isa<scf::IfOp, scf::ForOp, scf::WhileOp, PipelinedOp>(op) ||
      (!selected && holds(op, isTileOp)))
    return failure();
  if (auto loop = dyn_cast<PipelinedOp>(op))
    return open(replaceByPlainLoop(loop).getOperation(), mask);

  replaced.push_back(op);
  if (branch)
    open(branch, mask, selected);
  else if (auto loop = dyn_cast<scf::ForOp>(op))
    return open(moveToWhile(loop).getOperation(), mask);
  else
    open(cast<scf::WhileOp>(op), mask.isActive);
  return success();
}

/// Makes a target, which all threads now run, pass over the inactive ones.
void Predicator::adapt(Operation *target, const Mask &mask) const {
  tile::Builder b(target);
  TypeSwitch<Operation *>(target)
      .Case<BallotOp, CountThreadsOp>([&](auto vote) {
        vote.getConditionMutable().assign(
            emitBoth(b, mask.isActive, vote.getCondition()));
      })
      .Case([&](ReduceLanesOp reduce) {
        reduce.getValueMutable().assign(
            b.select(mask.isActive, reduce.getValue(),
                     b.identity(reduce.getCombiner(), reduce.getType())));
      })
      .Case([&](MatchOp match) {
        Value active = BallotOp::create(b, mask.isActive);
        b.setInsertionPointAfter(match);
        auto both = arith::AndIOp::create(b, match, active);
        match.getLanes().replaceAllUsesExcept(both, both);
      })
      .Case<ArriveOp, RemoteArriveOp>([&](auto arrive) {
        if (!arrive.getCount())
          arrive.getCountMutable().assign(b.index(mask.threads->count()));
      })
      .Case([&](ParallelOp loop) {
        if (!isa<SimtOp>(code))
          return;
        auto [first, end] = getFirstRange(*mask.threads);
        loop->setAttr(kFirstThreadAttr, b.getI64IntegerAttr(first));
        loop->setAttr(kEndThreadAttr, b.getI64IntegerAttr(end));
      });
}

/// What is uniform stays unguarded, so that tile ops and loop bounds can use
/// it. A `tile.simt` makes even its stores only once.
bool Predicator::runsUnguarded(Operation *op, const Mask &mask) const {
  if (op->getNumRegions() != 0 || !isAgreed(op))
    return false;
  return isMemoryEffectFree(op) ||
         (mask.threads &&
          (isa<SimtOp>(code) || isa<LoadOp>(op) || isOnLocal(op)));
}

/// Whether a loop or a branch with a uniform path must not be guarded whole.
bool Predicator::mustEnter(Operation *op) const {
  auto isAgreedValue = [&](Value value) { return isAgreed(value); };
  return llvm::any_of(op->getResults(), isAgreedValue) ||
         holds(op, [&](Operation *inner) {
           return isTarget(inner) || (isa<StoreOp>(inner) && isAgreed(inner));
         });
}

/// Moves into `branch` the loads just before it that only it uses, if it writes
/// their arrays. The threads that skip it would otherwise race with its stores.
static void takeInOwnLoads(scf::IfOp branch) {
  SetVector<Operation *> own;
  auto isInside = [&](Operation *user) {
    return branch->isAncestor(user) || own.contains(user);
  };
  for (Operation *op = branch->getPrevNode(); op && wouldOpBeTriviallyDead(op);
       op = op->getPrevNode())
    if (!op->use_empty() && llvm::all_of(op->getUsers(), isInside))
      own.insert(op);
  if (llvm::any_of(own, [&](Operation *op) {
        return isa<LoadOp>(op) && !isOnLocal(op) && conflict(op, branch);
      }))
    for (Operation *op : own)
      op->moveBefore(&branch.thenBlock()->front());
}

void Predicator::visit(Block &block, const Mask &mask) {
  bool isMasked = !matchPattern(mask.isActive, m_One());
  SetVector<Operation *> guarded;
  auto finishGuard = [&] {
    if (isMasked && !guarded.empty())
      takeInOwnLoads(guard(guarded.getArrayRef(), mask.isActive));
    guarded.clear();
  };
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
    bool isFree = llvm::none_of(op->getOperands(), [&](Value operand) {
      return guarded.contains(operand.getDefiningOp());
    });
    if (isMasked && isFree && (isHarmless(op) || isa<LocalOp>(op)) &&
        !op->hasTrait<OpTrait::IsTerminator>()) {
      if (!guarded.empty())
        op->moveBefore(guarded.front());
    } else if (isTarget(op)) {
      finishGuard();
      if (isMasked)
        adapt(op, mask);
    } else if (op->hasTrait<OpTrait::IsTerminator>() ||
               runsUnguarded(op, mask) ||
               llvm::any_of(op->getResultTypes(), llvm::IsaPred<ShapedType>)) {
      finishGuard();
    } else if (op->getNumRegions() != 0 && isAgreed(op) && mustEnter(op)) {
      finishGuard();
      for (Region &region : op->getRegions())
        for (Block &inner : region)
          visit(inner, mask);
    } else if (holdsTarget(op)) {
      finishGuard();
      if (failed(open(op, mask)))
        guarded.insert(op);
    } else {
      guarded.insert(op);
    }
  }
  finishGuard();
}

/// Analyses the code as it will be once the pending bodies have their guards.
void Predicator::analyze() {
  DenseMap<Operation *, SmallVector<Operation *>> loads;
  auto getLocal = [](Operation *access) {
    return Memory::of(getArrayOperand(access).get())
        .root.getDefiningOp<LocalOp>();
  };
  code->walk([&](LoadOp load) { loads[getLocal(load)].push_back(load); });

  DenseSet<Operation *> perThread;
  for (const auto &[branch, mask] : pending)
    branch->walk([&](Operation *op) {
      if (isa<LoadOp>(op) && !mask.threads)
        perThread.insert(op);
      LocalOp local = isa<StoreOp>(op) ? getLocal(op) : nullptr;
      auto isOutside = [&](Operation *load) {
        return !branch->isAncestor(load);
      };
      if (local && (!mask.threads || llvm::any_of(loads[local], isOutside)))
        perThread.insert(local);
    });
  analysis.emplace(code, [&](Operation *op) { return perThread.contains(op); });
}

/// Each round opens one more level of divergent control flow.
void Predicator::run() {
  if (llvm::none_of(code->getRegion(0).getOps(), [&](Operation &op) {
        return op.getNumRegions() != 0 && !isTarget(&op) && holdsTarget(&op);
      }))
    return;
  Block &body = code->getRegion(0).front();
  Mask all{tile::Builder(&body.front()).boolean(true), std::nullopt};
  if (!forWarpOps)
    all.threads.emplace(countThreads(code), true);
  analyze();
  visit(body, all);

  SmallVector<scf::IfOp> entered;
  while (!replaced.empty()) {
    for (Operation *op : std::exchange(replaced, {}))
      op->erase();
    analyze();
    for (auto &[branch, mask] : std::exchange(pending, {})) {
      visit(*branch.thenBlock(), mask);
      entered.push_back(branch);
    }
  }
  IRRewriter rewriter(code->getContext());
  for (scf::IfOp branch : entered)
    if (matchPattern(branch.getCondition(), m_One())) {
      scf::YieldOp yield = branch.thenYield();
      rewriter.inlineBlockBefore(branch.thenBlock(), branch);
      rewriter.replaceOp(branch, yield.getOperands());
      yield.erase();
    }
  if (all.isActive.use_empty())
    all.isActive.getDefiningOp()->erase();
}

void tile::convergeTileOps(Operation *threadCode) {
  Predicator(threadCode, Uniformity::Block, /*forWarpOps=*/false).run();
}

void tile::convergeWarpOps(ThreadsOp threads, Uniformity group) {
  Predicator(threads, group, /*forWarpOps=*/true).run();
}

void tile::expandCounts(Operation *threadCode) {
  for (CountThreadsOp count : collect<CountThreadsOp>(threadCode)) {
    Builder b(count);
    Value votes = allocateFragment(threadCode, b.getLoc(),
                                   {countThreads(threadCode)}, b.getI32Type());
    Value total = allocateFragment(threadCode, b.getLoc(), {1}, b.getI32Type());
    StoreOp::create(b, b.resize(count.getCondition(), 32), votes,
                    getThread(threadCode));
    ReduceOp::create(b, Combiner::Add, votes, 0, total, /*clear=*/true);
    IRRewriter(b).replaceOp(count, LoadOp::create(b, total, b.index(0)));
  }
}
