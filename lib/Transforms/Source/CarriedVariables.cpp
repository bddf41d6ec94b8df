//===- CarriedVariables.cpp - Variables in pipelined loops ----------------===//
//
// A load is prefetched before the iterations that precede it have run, so it
// cannot depend on what they carry. Two kinds of variable can be worked out
// without them: a flag that ends the loop, and a counter. The others are kept
// in fragments, which may outlive an iteration.
//
//===----------------------------------------------------------------------===//

#include "CarriedVariables.h"

#include "Fission.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Utils/Allocations.h"
#include "Tile/Transforms/Utils/Predication.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;

/// Adds `value` and all else in `loop` that goes into it, in any iteration.
static void addSources(Value value, scf::ForOp loop, SetVector<Value> &found) {
  SmallVector<Value> open = {value};
  while (!open.empty()) {
    Value next = open.pop_back_val();
    if (loop.isDefinedOutsideOfLoop(next) || !found.insert(next))
      continue;
    auto result = dyn_cast<OpResult>(next);
    if (auto branch = next.getDefiningOp<scf::IfOp>()) {
      open.append({branch.getCondition(),
                   branch.thenYield().getOperand(result.getResultNumber()),
                   branch.elseYield().getOperand(result.getResultNumber())});
    } else if (result) {
      llvm::append_range(open, getInputs(result.getOwner()));
    } else if (OpOperand *yielded =
                   loop.getTiedLoopYieldedValue(cast<BlockArgument>(next))) {
      open.push_back(yielded->get());
    }
  }
}

/// The branch that skips every iteration once its carried flag is cleared, as
/// `break` is spelled. Null if there is none.
static scf::IfOp findExit(scf::ForOp loop) {
  auto actions = llvm::filter_to_vector(
      llvm::make_pointer_range(loop.getBody()->without_terminator()),
      std::not_fn(isMemoryEffectFree));
  auto branch = actions.size() == 1 ? dyn_cast<scf::IfOp>(actions[0]) : nullptr;
  auto flag = branch ? dyn_cast<BlockArgument>(branch.getCondition()) : nullptr;
  OpOperand *start = flag && flag.getOwner() == loop.getBody()
                         ? loop.getTiedLoopInit(flag)
                         : nullptr;
  if (!start || !matchPattern(start->get(), m_One()) || !branch.elseBlock() ||
      !branch.elseBlock()->without_terminator().empty())
    return nullptr;
  return llvm::equal(branch.getResults(), loop.getYieldedValues()) &&
                 llvm::equal(branch.elseYield().getOperands(),
                             loop.getRegionIterArgs())
             ? branch
             : nullptr;
}

/// Whether `op` gives the same before the loop as in it.
static bool canRunEarly(Operation *op, scf::ForOp loop) {
  auto load = dyn_cast<LoadOp>(op);
  return isa<scf::IfOp>(op) || isMemoryEffectFree(op) ||
         (load && collect<FenceOp>(loop).empty() &&
          collect<AwaitCopiesOp>(loop).empty() &&
          !mayChangeDuring(loop, Memory::of(load.getArray())));
}

/// Whether the loop's own work has no part in when it ends.
static bool canFindEnd(scf::ForOp loop, Value flag) {
  SetVector<Value> sources;
  addSources(flag, loop, sources);
  return llvm::all_of(sources, [&](Value value) {
    return !value.getDefiningOp() || canRunEarly(value.getDefiningOp(), loop);
  });
}

/// Clones the ops of `loop` that can run before it. Zeros stand for the results
/// of the others.
static scf::ForOp cloneWithoutWork(scf::ForOp loop, IRMapping &copies) {
  auto clone = cast<scf::ForOp>(OpBuilder(loop).clone(*loop, copies));
  SmallVector<Operation *> work;
  loop.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op->hasTrait<OpTrait::IsTerminator>() || canRunEarly(op, loop))
      return WalkResult::advance();
    work.push_back(copies.lookup(op));
    return WalkResult::skip();
  });
  for (Operation *op : llvm::reverse(work)) {
    for (Value result : op->getResults())
      if (!result.use_empty())
        result.replaceAllUsesWith(tile::Builder(op).zero(result.getType()));
    op->erase();
  }
  return clone;
}

/// Replaces `loop` by one that ends as soon as its carried `flag` is clear.
static scf::WhileOp stopAtFlag(scf::ForOp loop, Value flag) {
  unsigned number = cast<BlockArgument>(flag).getArgNumber();
  scf::WhileOp other = moveToWhile(loop);
  loop.erase();
  scf::ConditionOp test = other.getConditionOp();
  test.getConditionMutable().assign(
      tile::Builder(test).bitAnd(test.getCondition(), test.getArgs()[number]));
  return other;
}

/// Finds the last iteration before the loop starts, and ends the loop there.
static void endAtExit(scf::ForOp loop, scf::IfOp exit) {
  IRMapping copies;
  scf::ForOp clone = cloneWithoutWork(loop, copies);
  scf::WhileOp search = stopAtFlag(clone, copies.lookup(exit.getCondition()));
  // The minimum keeps what is known of the counter's range.
  loop.setUpperBound(
      tile::Builder(loop).min(search.getResult(0), loop.getUpperBound()));

  IRRewriter rewriter(loop);
  scf::YieldOp yield = exit.thenYield();
  rewriter.inlineBlockBefore(exit.thenBlock(), exit);
  rewriter.replaceOp(exit, yield.getOperands());
  yield.erase();
}

/// Computes a variable that rises or falls by a fixed amount from the loop's
/// own counter.
static void expressByCounter(scf::ForOp loop, BlockArgument variable) {
  Operation *update =
      loop.getTiedLoopYieldedValue(variable)->get().getDefiningOp();
  if (!isa_and_present<arith::AddIOp, arith::SubIOp>(update))
    return;
  bool isFirst = update->getOperand(0) == variable;
  Value amount = update->getOperand(isFirst ? 1 : 0);
  if ((!isFirst &&
       (update->getOperand(1) != variable || isa<arith::SubIOp>(update))) ||
      !(loop.isDefinedOutsideOfLoop(amount) ||
        matchPattern(amount, m_Constant())))
    return;
  tile::Builder b(&loop.getBody()->front());
  if (!loop.isDefinedOutsideOfLoop(amount))
    amount = b.clone(*amount.getDefiningOp())->getResult(0);
  Value done =
      b.castIndex(b.div(b.sub(loop.getInductionVar(), loop.getLowerBound()),
                        loop.getStep()),
                  variable.getType());
  Value start = loop.getTiedLoopInit(variable)->get();
  Value change = b.mul(done, amount);
  variable.replaceAllUsesWith(
      isa<arith::AddIOp>(update) ? b.add(start, change) : b.sub(start, change));
}

/// The statements that fill a tile from a tensor.
static SmallVector<Operation *> listLoads(scf::ForOp loop) {
  return llvm::filter_to_vector(collect<Operation *>(loop), [](Operation *op) {
    SmallVector<Access> accesses =
        isa<CopyOp, ParallelOp>(op) ? getAccesses(op) : SmallVector<Access>();
    auto has = [&](bool isWrite, bool isTensor) {
      return llvm::any_of(accesses, [&](const Access &access) {
        return access.isWrite == isWrite &&
               access.memory.isTensor() == isTensor;
      });
    };
    return has(/*isWrite=*/false, /*isTensor=*/true) &&
           has(/*isWrite=*/true, /*isTensor=*/false);
  });
}

/// The number of a carried value that the indices or conditions of `load` use.
static std::optional<size_t> findCarriedInput(Operation *load,
                                              scf::ForOp loop) {
  SetVector<Value> sources;
  for (Value input : getInputs(load))
    addSources(input, loop, sources);
  for (Operation *op = load->getParentOp(); op != loop; op = op->getParentOp())
    for (Value operand : op->getOperands())
      addSources(operand, loop, sources);
  for (auto [number, variable] : llvm::enumerate(loop.getRegionIterArgs()))
    if (sources.contains(variable))
      return number;
  return std::nullopt;
}

static void carryInFragments(scf::ForOp loop, int64_t stages,
                             ArrayRef<Location> variables) {
  tile::Builder b(loop);
  Value first = b.index(0);
  Operation *yield = loop.getBody()->getTerminator();
  auto store = [&](Value value, Value cell) {
    StoreOp::create(b,
                    convertForStorage(b, value, getStoredType(value.getType())),
                    cell, first);
  };
  auto replaceByLoad = [&](Value value, Value cell) {
    value.replaceAllUsesWith(
        convertForStorage(b, LoadOp::create(b, cell, first), value.getType()));
  };
  SmallVector<Value> cells;
  for (auto [place, start, variable, result] :
       llvm::zip_equal(variables, loop.getInitArgs(), loop.getRegionIterArgs(),
                       loop.getResults())) {
    Value &cell = cells.emplace_back();
    if (variable.use_empty() && result.use_empty())
      continue;
    cell =
        allocateFragment(loop, place, {1}, getStoredType(variable.getType()));
    b.setInsertionPoint(loop);
    store(start, cell);
    b.setInsertionPointToStart(loop.getBody());
    replaceByLoad(variable, cell);
    b.setInsertionPointAfter(loop);
    replaceByLoad(result, cell);
  }
  b.setInsertionPoint(yield);
  for (auto [cell, value] : llvm::zip_equal(cells, yield->getOperands()))
    if (cell)
      store(value, cell);
  yield->erase();

  b.setInsertionPoint(loop);
  auto pipelined =
      PipelinedOp::create(b, loop.getLowerBound(), loop.getUpperBound(),
                          loop.getStep(), stages, [](Value) {});
  loop.getInductionVar().replaceAllUsesWith(
      pipelined.getBody()->getArgument(0));
  pipelined.getBody()->getOperations().splice(pipelined.getBody()->end(),
                                              loop.getBody()->getOperations());
  loop.erase();
}

void tile::pipelineCarryingLoop(scf::ForOp loop, int64_t stages,
                                ArrayRef<Location> variables) {
  auto decline = [place = loop.getLoc()](const Twine &reason) {
    remarkMissed(place, topic::kPrefetch,
                 "the loop is not software-pipelined, because " + reason);
  };
  bool hasLoads = stages != 0 && !listLoads(loop).empty();
  if (scf::IfOp exit = findExit(loop)) {
    if (!hasLoads || !canFindEnd(loop, exit.getCondition())) {
      if (hasLoads)
        decline("its own work decides when it is left; a condition on tensors "
                "that it only reads can be found beforehand");
      stopAtFlag(loop, exit.getCondition());
      return;
    }
    endAtExit(loop, exit);
  }
  if (!hasLoads)
    return;
  for (BlockArgument variable : loop.getRegionIterArgs())
    expressByCounter(loop, variable);

  auto inputs = llvm::map_to_vector(listLoads(loop), [&](Operation *load) {
    return findCarriedInput(load, loop);
  });
  // One load that can be prefetched is worth it. The others get remarks later.
  if (llvm::is_contained(inputs, std::nullopt))
    return carryInFragments(loop, stages, variables);
  auto name = dyn_cast<NameLoc>(variables[*inputs.front()]);
  decline("its loads depend on " +
          (name ? "'" + name.getName().str() + "'" : "a variable") +
          ", which earlier iterations decide; compute that from the loop's "
          "counter");
}
