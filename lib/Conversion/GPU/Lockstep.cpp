//===- Lockstep.cpp - A loop's body for a batch of iterations -------------===//

#include "Lockstep.h"
#include "Tile/Conversion/Common/Debugging.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Assert.h"

using namespace mlir;
using namespace mlir::tile;

/// An arm with more ops is skipped if no iteration of the batch takes it.
static constexpr int64_t kMaxUnguardedOps = 16;

Lockstep::Lockstep(Builder &b, ParallelOp loop, Value isOwner)
    : b(b), loop(loop), layout(loop.getLayoutAttr().getValue()),
      isOwner(isOwner), accesses(b, loop, isOwner) {
  const llvm::SmallBitVector none(loop.getExtents().size());
  for (BlockArgument variable : loop.getBody()->getArguments())
    dependences[variable] =
        llvm::SmallBitVector(none).set(variable.getArgNumber());
  // Past the extents, a load gives its padding.
  findDependences(*loop.getBody(), layout.fits(loop.getExtents())
                                       ? std::optional(none)
                                       : std::nullopt);
}

//===----------------------------------------------------------------------===//
// What iterations share
//===----------------------------------------------------------------------===//

/// `masks` are the variables that decide whether an iteration runs `block`, or
/// nothing if they are not known.
void Lockstep::findDependences(
    Block &block, const std::optional<llvm::SmallBitVector> &masks) {
  const llvm::SmallBitVector none(loop.getExtents().size());
  for (Operation &op : block) {
    std::optional<llvm::SmallBitVector> used = isHarmless(&op) ? none : masks;
    for (Value operand : op.getOperands())
      if (used && dependences.contains(operand))
        *used |= dependences.at(operand);
      else if (loop->isAncestor(operand.getParentBlock()->getParentOp()))
        used.reset();
    // Only iterations that agree on a loop's bounds run it together.
    if (auto inner = dyn_cast<scf::ForOp>(op))
      dependences[inner.getInductionVar()] = none;
    for (Region &region : op.getRegions())
      for (Block &inner : region)
        findDependences(inner, isa<scf::IfOp>(op) ? used : masks);
    if (used && op.getNumResults() == 1 && (isa<LoadOp>(op) || isHarmless(&op)))
      dependences[op.getResult(0)] = *used;
  }
}

/// The length of the runs of a thread's first iterations in which `value` stays
/// the same, as `j / 128` and `j < 1000` do.
int64_t Lockstep::countAlike(Value value, Operation *at) {
  auto [entry, isNew] = alike.try_emplace(value, 1);
  ArrayRef<Digit> registers = layout.getRegisters();
  if (isNew && !registers.empty() && registers.front().stride == 1) {
    const Digit &digit = registers.front();
    Value variable = loop.getBody()->getArgument(digit.dim);
    int64_t length = std::gcd(
        std::gcd(digit.extent, loop.getExtents()[digit.dim]), kMaxBatch);
    while (
        length > 1 &&
        SlopeAnalysis(at, variable, length, Trust::Checked).getSlope(value) !=
            0)
      length /= 2;
    entry->second = length;
  }
  return entry->second;
}

/// The start of an earlier run that `op` cannot tell from this one, or null.
/// LLVM would not merge loads that each have a guard.
Iteration *Lockstep::findTwin(Operation *op, ArrayRef<Iteration *> run,
                              ArrayRef<Iteration *> emitted) {
  if (op->getNumResults() != 1 || emitted.empty())
    return nullptr;
  Value result = op->getResult(0);
  Iteration &iteration = *run.front();
  Iteration *previous = emitted.back();
  if (isa<LoadOp>(op) && !isa<FragmentType>(getArrayType(op)) &&
      llvm::all_of(run, [&](Iteration *each) {
        return previous[each - &iteration].mask == each->mask;
      })) {
    int64_t length = countAlike(result, op);
    if ((previous - emitted.front()) / length ==
        (&iteration - emitted.front()) / length)
      return previous;
  }
  auto used = dependences.find(result);
  if (used == dependences.end())
    return nullptr;
  const auto *twin = llvm::find_if(emitted, [&](Iteration *other) {
    return llvm::all_of(used->second.set_bits(), [&](unsigned dim) {
      return other->offset[dim] == iteration.offset[dim];
    });
  });
  return twin == emitted.end() ? nullptr : *twin;
}

//===----------------------------------------------------------------------===//
// Statements
//===----------------------------------------------------------------------===//

void Lockstep::emit(Block &block, Batch batch) {
  for (Operation &op : block) {
    b.setLoc(op.getLoc());
    if (auto branch = dyn_cast<scf::IfOp>(op); branch && batch.size() > 1)
      emitBranch(branch, batch);
    else if (auto inner = dyn_cast<scf::ForOp>(op))
      emitLoop(inner, batch);
    else if (!op.hasTrait<OpTrait::IsTerminator>())
      emitStatement(&op, batch);
  }
}

void Lockstep::emitStatement(Operation *op, Batch batch) {
  bool isAccess = isElementAccess(op);
  ArrayRef<Operation *> members = isAccess ? accesses.getMembers(op) : op;
  if (members.empty() || accesses.isPartOfCopy(op))
    return;
  RunShape shape =
      isAccess ? accesses.chooseRun(op, std::ssize(batch)) : RunShape();
  TILE_ASSERT(batch.size() % (shape.length * shape.step) == 0,
              "a batch cuts a run");
  Iterations emitted;
  for (int64_t at = 0; at < std::ssize(batch); ++at) {
    if (at / shape.step % shape.length != 0)
      continue;
    Iterations run;
    for (int64_t number : llvm::seq(shape.length))
      run.push_back(&batch[at + number * shape.step]);
    if (Iteration *twin = findTwin(op, run, emitted)) {
      for (Iteration *each : run)
        for (Operation *member : members)
          each->values.map(
              member->getResult(0),
              twin[each - run.front()].values.lookup(member->getResult(0)));
      continue;
    }
    if (isAccess)
      accesses.emit(op, run);
    else
      emitAlone(op, batch[at]);
    emitted.push_back(run.front());
  }
}

/// Gives each iteration its share of `all`.
static void bind(ValueRange own, Batch batch, ValueRange all) {
  for (auto [number, iteration] : llvm::enumerate(batch))
    iteration.values.map(own, all.slice(number * own.size(), own.size()));
}

void Lockstep::emitAlone(Operation *op, Iteration &iteration) {
  if (isDebugOp(op))
    return b.when(b.bitAnd(iteration.emitIsActive(b), isOwner), [&] {
      emitDebugOp(b, op, iteration.lookUp(op->getOperands()));
    });
  if (isHarmless(op)) {
    b.clone(*op, iteration.values);
    return;
  }
  auto clone = [&]() -> SmallVector<Value> {
    Operation *copy = b.cloneWithoutRegions(*op, iteration.values);
    OpBuilder::InsertionGuard guard(b);
    for (auto [from, to] :
         llvm::zip_equal(op->getRegions(), copy->getRegions()))
      for (Block &block : from) {
        Block *own = b.createBlock(&to);
        for (BlockArgument argument : block.getArguments())
          iteration.values.map(argument, own->addArgument(argument.getType(),
                                                          argument.getLoc()));
        emit(block, iteration);
        b.clone(*block.getTerminator(), iteration.values);
      }
    return copy->getResults();
  };
  bind(op->getResults(), iteration, emitIfAnyIsActive(op, iteration, clone));
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

/// Gives what the block yields, iteration by iteration.
SmallVector<Value> Lockstep::emitWithResults(Block &block, Batch batch) {
  emit(block, batch);
  SmallVector<Value> results;
  for (Iteration &iteration : batch)
    results.append(iteration.lookUp(block.getTerminator()->getOperands()));
  return results;
}

/// Gives the results of `op` for each iteration: those of `body`, or zeros.
SmallVector<Value>
Lockstep::emitIfAnyIsActive(Operation *op, Batch batch,
                            function_ref<SmallVector<Value>()> body) {
  auto states = llvm::map_to_vector(batch, [](Iteration &iteration) {
    return std::pair(iteration.isReal, iteration.mask);
  });
  SetVector<std::pair<Value, Value>> distinct(llvm::from_range, states);
  Value isAny = b.boolean(false);
  for (auto [isReal, mask] : distinct)
    isAny = b.bitOr(b.select(isReal, mask, b.boolean(false)), isAny);
  Value always = b.boolean(true);
  SmallVector<Value> zeros;
  for (Iteration &iteration : batch) {
    if (distinct.size() == 1)
      iteration.isReal = iteration.mask = always;
    for (Type type : op->getResultTypes())
      zeros.push_back(b.zero(type));
  }
  SmallVector<Value> results = b.when(isAny, body, zeros);
  for (auto [iteration, state] : llvm::zip_equal(batch, states))
    std::tie(iteration.isReal, iteration.mask) = state;
  return results;
}

SmallVector<Value> Lockstep::emitMasked(Block &arm, Batch batch,
                                        ArrayRef<Value> conditions) {
  SmallVector<Value> outer;
  DenseMap<std::pair<Value, Value>, Value> narrowed;
  for (auto [iteration, condition] : llvm::zip_equal(batch, conditions)) {
    outer.push_back(iteration.mask);
    // Where the mask is false, the condition may be poison.
    Value &mask = narrowed[{iteration.mask, condition}];
    if (!mask)
      mask = b.select(iteration.mask, condition, b.boolean(false));
    iteration.mask = mask;
  }
  auto body = [&] { return emitWithResults(arm, batch); };
  SmallVector<Value> results =
      std::ssize(collect<Operation *>(arm.getParentOp())) > kMaxUnguardedOps
          ? emitIfAnyIsActive(arm.getParentOp(), batch, body)
          : body();
  for (auto [iteration, mask] : llvm::zip_equal(batch, outer))
    iteration.mask = mask;
  return results;
}

void Lockstep::emitBranch(scf::IfOp branch, Batch batch) {
  SmallVector<Value> conditions;
  int64_t length = countAlike(branch.getCondition(), branch);
  for (auto [number, iteration] : llvm::enumerate(batch)) {
    Iteration &first = batch[number - number % length];
    Iteration &source = first.mask == iteration.mask ? first : iteration;
    conditions.push_back(source.values.lookupOrDefault(branch.getCondition()));
  }
  auto emitArm = [&](Block *arm) {
    return arm ? emitWithResults(*arm, batch) : SmallVector<Value>();
  };
  if (llvm::all_equal(conditions))
    return bind(
        branch.getResults(), batch, emitIfAnyIsActive(branch, batch, [&] {
          return b.branch(
              conditions.front(), [&] { return emitArm(branch.thenBlock()); },
              [&] { return emitArm(branch.elseBlock()); });
        }));

  SmallVector<Value> results =
      emitMasked(*branch.thenBlock(), batch, conditions);
  if (Block *otherwise = branch.elseBlock()) {
    DenseMap<Value, Value> negated;
    auto opposites = llvm::map_to_vector(conditions, [&](Value condition) {
      Value &opposite = negated[condition];
      return opposite = opposite ? opposite : b.bitXor(condition, -1);
    });
    for (auto [number, result, other] :
         llvm::enumerate(results, emitMasked(*otherwise, batch, opposites)))
      result =
          b.select(conditions[number / branch.getNumResults()], result, other);
  }
  bind(branch.getResults(), batch, results);
}

void Lockstep::emitLoop(scf::ForOp inner, Batch batch) {
  ArrayRef<Digit> agreed =
      layout.getRegisters().take_while([&](const Digit &digit) {
        SlopeAnalysis slopes(inner, loop.getBody()->getArgument(digit.dim));
        return llvm::all_of(
            inner->getOperands().take_front(inner.getNumControlOperands()),
            [&](Value bound) { return slopes.getSlope(bound) == 0; });
      });
  // What the loop carries stays in registers for the whole batch.
  int64_t limit = llvm::bit_floor<uint64_t>(
      llvm::divideCeil(kMaxBatch, std::max(inner.getNumResults(), 1U)));
  int64_t size = std::gcd(chooseBatch(agreed, limit), std::ssize(batch));
  for (size_t first = 0; first < batch.size(); first += size)
    emitJammed(inner, batch.slice(first, size));
}

void Lockstep::emitJammed(scf::ForOp inner, Batch batch) {
  auto body = [&]() -> SmallVector<Value> {
    OperandRange control =
        inner->getOperands().take_front(inner.getNumControlOperands());
    SmallVector<Value> bounds = batch.front().lookUp(control);
    SmallVector<Value> carried;
    for (Iteration &iteration : batch) {
      // An inactive iteration has not loaded what the bounds come from.
      for (auto [bound, own] :
           llvm::zip_equal(bounds, iteration.lookUp(control)))
        if (own != bound)
          bound = b.select(iteration.emitIsActive(b), own, bound);
      carried.append(iteration.lookUp(inner.getInitArgs()));
    }
    auto jammed = scf::ForOp::create(
        b, bounds[0], bounds[1], bounds[2], carried,
        [](OpBuilder &, Location, Value, ValueRange) {},
        inner.getUnsignedCmp());
    jammed->setDiscardableAttrs(inner->getDiscardableAttrDictionary());
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToEnd(jammed.getBody());
    for (Iteration &iteration : batch)
      iteration.values.map(inner.getInductionVar(), jammed.getInductionVar());
    bind(inner.getRegionIterArgs(), batch, jammed.getRegionIterArgs());
    scf::YieldOp::create(b, emitWithResults(*inner.getBody(), batch));
    return jammed.getResults();
  };
  bind(inner.getResults(), batch, emitIfAnyIsActive(inner, batch, body));
}
