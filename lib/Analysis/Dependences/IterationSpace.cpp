//===- IterationSpace.cpp - A value in each iteration of a loop -----------===//

#include "IterationSpace.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/StableHashing.h"

using namespace mlir;
using namespace mlir::tile;
using Table = IterationSpace::Table;

/// The iterations that are sampled of an inner loop whose length is not known.
static constexpr int64_t kSampledIterations = 2;
/// Unknown values lie from here to twice that: past any tile, within 32 bits.
static constexpr int64_t kLeastSample = 1 << 24;

int64_t Table::operator[](const Point &point) const {
  int64_t position = 0;
  for (auto [axis, extent] : llvm::zip_equal(axes, extents))
    position = position * extent + point[axis];
  return numbers[position];
}

IterationSpace::IterationSpace(ParallelOp loop, ArrayRef<Operation *> accesses,
                               ArrayRef<Binding> bindings, LongLoops longLoops)
    : loop(loop), variables(ValueRange(loop.getBody()->getArguments())),
      extents(loop.getExtents()), longLoops(longLoops) {
  for (auto [value, number] : bindings)
    tables[value] = &storage.emplace_back(Table{{}, {}, {number}});
  for (Operation *op : accesses)
    for (; op != loop; op = op->getParentOp())
      if (auto inner = dyn_cast<scf::ForOp>(op))
        addCounter(inner);
  for (Operation *access : accesses) {
    SmallVector<size_t> axes = getParallelAxes();
    axes.append(getInnerAxes(access));
    auto own = llvm::map_range(
        axes, [&](size_t axis) -> int64_t & { return extents[axis]; });
    if (longLoops == LongLoops::Hash)
      for (size_t axis : getInnerAxes(access))
        if (llvm::product_of(own, 1.0) > kMaxPoints)
          extents[axis] = 1;
    while (llvm::product_of(own, 1.0) > kMaxPoints)
      *llvm::max_element(own) /= 2;
  }
}

void IterationSpace::addCounter(scf::ForOp inner) {
  if (llvm::is_contained(variables, inner.getInductionVar()))
    return;
  std::optional<APInt> count = inner.getStaticTripCount();
  variables.push_back(inner.getInductionVar());
  extents.push_back(
      count ? std::max<int64_t>(count->getLimitedValue(INT32_MAX), 1)
            : kSampledIterations);
}

bool IterationSpace::isWhole() const {
  return ArrayRef(extents).take_front(loop.getExtents().size()) ==
         loop.getExtents();
}

SmallVector<size_t> IterationSpace::getParallelAxes() const {
  return llvm::to_vector(llvm::seq(loop.getExtents().size()));
}

SmallVector<size_t> IterationSpace::getInnerAxes(Operation *op) const {
  SmallVector<size_t> axes;
  for (size_t axis : llvm::seq(loop.getExtents().size(), variables.size()))
    if (Value(variables[axis]).getParentBlock()->getParentOp()->isAncestor(op))
      axes.push_back(axis);
  return axes;
}

void IterationSpace::sweep(ArrayRef<size_t> axes, Point &point,
                           function_ref<void()> visit) const {
  if (axes.empty())
    return visit();
  for (int64_t number : llvm::seq(extents[axes.front()])) {
    point[axes.front()] = number;
    sweep(axes.drop_front(), point, visit);
  }
}

Table IterationSpace::makeAxis(size_t axis) const {
  auto numbers = llvm::seq(extents[axis]);
  return {{axis}, {extents[axis]}, {numbers.begin(), numbers.end()}};
}

Table IterationSpace::combine(
    ArrayRef<const Table *> inputs, Fidelity fidelity,
    function_ref<int64_t(ArrayRef<int64_t>)> compute) const {
  Table result;
  result.fidelity = fidelity;
  for (const Table *input : inputs)
    result.fidelity = std::max(result.fidelity, input->fidelity);
  for (auto [axis, extent] : llvm::enumerate(extents))
    if (llvm::any_of(
            inputs, [&](const Table *each) { return each->dependsOn(axis); })) {
      result.axes.push_back(axis);
      result.extents.push_back(extent);
    }
  Point point = getOrigin();
  SmallVector<int64_t> operands(inputs.size());
  sweep(result.axes, point, [&] {
    for (auto [operand, input] : llvm::zip_equal(operands, inputs))
      operand = (*input)[point];
    result.numbers.push_back(compute(operands));
  });
  return result;
}

/// Each value has hashes of its own, but equal loads have the same.
Table IterationSpace::hash(Value value, ArrayRef<const Table *> inputs) const {
  Operation *op = value.getDefiningOp();
  llvm::stable_hash seed = op && op->getNumRegions() == 0 &&
                                   op->getNumResults() == 1 && !inputs.empty()
                               ? llvm::xxh3_64bits(op->getName().getStringRef())
                               : storage.size();
  Table result = combine(inputs, Fidelity::Hashed, [&](auto operands) {
    llvm::stable_hash mixed = llvm::stable_hash_combine(seed, 0);
    for (int64_t operand : operands)
      mixed = llvm::stable_hash_combine(mixed, operand);
    return static_cast<int64_t>(mixed >> 1);
  });
  if (result.axes.empty())
    return {{},
            {},
            {kLeastSample + result.numbers.front() % kLeastSample},
            Fidelity::Shifted};
  return result;
}

/// The best fidelity that the result of `op` can have, given `inputs`.
static IterationSpace::Fidelity getFidelity(Operation *op,
                                            ArrayRef<const Table *> inputs) {
  using enum IterationSpace::Fidelity;
  auto isExact = [](const Table *each) { return each->fidelity == Exact; };
  if (llvm::all_of(inputs, isExact) ||
      isa<arith::AddIOp, arith::SubIOp, arith::IndexCastOp,
          arith::IndexCastUIOp, arith::ExtSIOp, arith::ExtUIOp,
          arith::TruncIOp>(op))
    return Exact;
  if (isa<arith::MulIOp, arith::ShLIOp, arith::AndIOp>(op))
    return isExact(inputs.back()) ? Exact : Hashed;
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::FloorDivSIOp, arith::RemSIOp,
          arith::RemUIOp, arith::ShRSIOp, arith::ShRUIOp>(op))
    return isExact(inputs.back()) ? Exact : Sampled;
  return Hashed;
}

std::optional<Table> IterationSpace::fold(Operation *op,
                                          ArrayRef<const Table *> inputs) {
  auto isInteger = [](Type type) { return type.isIntOrIndex(); };
  Fidelity fidelity = getFidelity(op, inputs);
  if (!isa_and_present<arith::ArithDialect>(op->getDialect()) ||
      op->getNumResults() != 1 || !isInteger(op->getResultTypes().front()) ||
      !llvm::all_of(op->getOperandTypes(), isInteger) ||
      fidelity == Fidelity::Hashed ||
      llvm::any_of(inputs, [](const Table *each) {
        return each->fidelity == Fidelity::Hashed;
      }))
    return std::nullopt;

  // A fold may rewrite its op by the operands' definitions, so it gets a copy
  // that has none.
  Block operands;
  Operation *copy = op->clone();
  operands.push_back(copy);
  for (OpOperand &operand : copy->getOpOperands())
    operand.set(operands.addArgument(operand.get().getType(), op->getLoc()));
  return combine(inputs, fidelity, [&](ArrayRef<int64_t> numbers) -> int64_t {
    SmallVector<Attribute, 3> constants;
    for (auto [number, type] :
         llvm::zip_equal(numbers, operands.getArgumentTypes()))
      constants.push_back(IntegerAttr::get(
          type, APInt(type.isIndex() ? 64 : type.getIntOrFloatBitWidth(),
                      number, /*isSigned=*/true, /*implicitTrunc=*/true)));
    SmallVector<OpFoldResult, 1> results;
    // What is undefined, as a division by zero is, lies under a false
    // condition.
    if (failed(copy->fold(constants, results)) || results.empty())
      return -1;
    if (auto same = dyn_cast<Value>(results.front()))
      return numbers[cast<BlockArgument>(same).getArgNumber()];
    return getConstantIntValue(results.front()).value_or(-1);
  });
}

Table IterationSpace::tabulateCounter(scf::ForOp inner, size_t axis) {
  Table number = makeAxis(axis);
  std::optional<APInt> count = inner.getStaticTripCount();
  if (longLoops == LongLoops::Hash && (!count || count->ugt(extents[axis])))
    return hash(inner.getInductionVar(), {&number});
  std::array inputs = {&tabulate(inner.getLowerBound()),
                       &tabulate(inner.getStep()), &std::as_const(number)};
  return combine(inputs, Fidelity::Exact, [](ArrayRef<int64_t> each) {
    return static_cast<int64_t>(each[0] +
                                static_cast<uint64_t>(each[1]) * each[2]);
  });
}

Table IterationSpace::compute(Value value) {
  Operation *op = value.getDefiningOp();
  Operation *owner = value.getParentBlock()->getParentOp();
  if (const auto *found = llvm::find(variables, value);
      found != variables.end())
    return owner == loop ? makeAxis(found - variables.begin())
                         : tabulateCounter(cast<scf::ForOp>(owner),
                                           found - variables.begin());
  if (!loop->isAncestor(owner) &&
      !(op && isa_and_present<arith::ArithDialect>(op->getDialect())))
    return hash(value, {});

  // A value that a loop carries may depend on all that the loop uses.
  Operation *source = op ? op : owner;
  SetVector<Value> used(llvm::from_range, source->getOperands());
  getUsedValuesDefinedAbove(source->getRegions(), used);
  auto inputs = llvm::map_to_vector(
      source->getNumRegions() == 0 ? ValueRange(source->getOperands())
                                   : ValueRange(used.getArrayRef()),
      [&](Value each) { return &tabulate(each); });
  if (std::optional<Table> folded = fold(source, inputs))
    return std::move(*folded);
  // An atomic gives each iteration another result.
  if (source->walk([](AtomicOp) { return WalkResult::interrupt(); })
          .wasInterrupted())
    for (Value variable : loop.getBody()->getArguments())
      inputs.push_back(&tabulate(variable));
  return hash(value, inputs);
}

const Table &IterationSpace::tabulate(Value value) {
  if (const Table *known = tables.lookup(value))
    return *known;
  Table table = compute(value);
  return *(tables[value] = &storage.emplace_back(std::move(table)));
}
