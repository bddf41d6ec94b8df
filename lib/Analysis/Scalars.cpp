//===- Scalars.cpp - What can be proved about an index --------------------===//

#include "Tile/Analysis/Scalars.h"

#include "Tile/Analysis/Accesses.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Transforms/RegionUtils.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

/// The loop that `value` is the counter of, if its bounds are operands.
static LoopLikeOpInterface getCountedLoop(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument)
    return {};
  auto loop = dyn_cast<LoopLikeOpInterface>(argument.getOwner()->getParentOp());
  return isa_and_present<scf::ForOp, PipelinedOp>(loop.getOperation()) &&
                 loop.getSingleInductionVar() == value
             ? loop
             : nullptr;
}

namespace {
/// Derives a fact about a value from the facts about others, once for each.
template <typename Fact>
class Prover {
public:
  using Rule = function_ref<Fact(Value, Prover &)>;
  explicit Prover(Rule rule) : rule(rule) {}

  Fact operator()(Value value) {
    if (auto known = facts.find(value); known != facts.end())
      return known->second;
    Fact fact = rule(value, *this);
    facts.try_emplace(value, fact);
    return fact;
  }

private:
  Rule rule;
  DenseMap<Value, Fact> facts;
};
} // namespace

/// The first value of a loop's counter, and its step.
static std::pair<Value, Value> getProgression(LoopLikeOpInterface loop) {
  return {cast<Value>(loop.getSingleLowerBound().value_or(nullptr)),
          cast<Value>(loop.getSingleStep().value_or(nullptr))};
}

int64_t tile::getDivisor(Value value, int64_t limit, Value multiple) {
  auto rule = [&](Value current, Prover<int64_t> &divisor) -> int64_t {
    if (current == multiple)
      return limit;
    if (std::optional<int64_t> number = getConstantIntValue(current))
      return std::gcd(*number % limit, limit);
    if (LoopLikeOpInterface loop = getCountedLoop(current)) {
      auto [first, step] = getProgression(loop);
      return std::min(divisor(first), divisor(step));
    }
    Operation *op = current.getDefiningOp();
    if (!op)
      return 1;
    auto operand = [&](int i) { return divisor(op->getOperand(i)); };
    if (isa<arith::MulIOp>(op))
      return std::min(limit, operand(0) * operand(1));
    if (isa<arith::AddIOp, arith::SubIOp, arith::MinSIOp, arith::MinUIOp,
            arith::MaxSIOp, arith::MaxUIOp, arith::RemSIOp, arith::RemUIOp>(op))
      return std::min(operand(0), operand(1));
    if (isa<arith::SelectOp>(op))
      return std::min(operand(1), operand(2));
    if (isa<arith::IndexCastOp, arith::IndexCastUIOp, arith::ExtSIOp,
            arith::ExtUIOp>(op))
      return operand(0);
    if (isa<arith::ShLIOp>(op)) {
      int64_t shift = getConstantIntValue(op->getOperand(1)).value_or(0);
      return std::min(limit, operand(0) << std::clamp<int64_t>(shift, 0, 16));
    }
    return 1;
  };
  return Prover<int64_t>(rule)(value);
}

bool tile::isNonNegative(Value value) {
  auto rule = [](Value current, Prover<bool> &holds) {
    if (std::optional<int64_t> number = getConstantIntValue(current))
      return *number >= 0;
    if (LoopLikeOpInterface loop = getCountedLoop(current))
      return holds(getProgression(loop).first);
    Operation *op = current.getDefiningOp();
    if (!op)
      return isa<LaunchOp, ParallelOp>(current.getParentBlock()->getParentOp());
    auto operand = [&](int i) { return holds(op->getOperand(i)); };
    if (isa<arith::AddIOp, arith::MulIOp, arith::DivSIOp, arith::DivUIOp,
            arith::CeilDivSIOp, arith::CeilDivUIOp, arith::FloorDivSIOp,
            arith::MinSIOp, arith::MaxUIOp>(op))
      return current.getType().isIndex() && operand(0) && operand(1);
    if (isa<arith::MaxSIOp, arith::MinUIOp, arith::RemUIOp, arith::AndIOp>(op))
      return operand(0) || operand(1);
    if (isa<arith::RemSIOp, arith::ShRSIOp, arith::ShRUIOp>(op))
      return operand(0);
    if (isa<arith::SelectOp>(op))
      return operand(1) && operand(2);
    return isa<memref::DimOp>(op);
  };
  return Prover<bool>(rule)(value);
}

bool tile::isBelow(Value value, int64_t bound) {
  if (std::optional<int64_t> number = getConstantIntValue(value))
    return *number >= 0 && *number < bound;
  if (LoopLikeOpInterface loop = getCountedLoop(value)) {
    std::optional<int64_t> end =
        getConstantIntValue(loop.getSingleUpperBound().value_or(value));
    return end && *end >= 0 && *end <= bound &&
           isBelow(getProgression(loop).first, bound);
  }
  auto variable = dyn_cast<BlockArgument>(value);
  auto loop = dyn_cast<ParallelOp>(value.getParentBlock()->getParentOp());
  return variable && loop &&
         loop.getExtents()[variable.getArgNumber()] <= bound;
}

std::optional<int64_t> tile::getSlope(Value value, BlockArgument variable) {
  using Slope = std::optional<int64_t>;
  auto rule = [&](Value current, Prover<Slope> &slope) -> Slope {
    if (current == variable)
      return 1;
    Operation *op = current.getDefiningOp();
    Block *block = current.getParentBlock();
    if (!variable.getParentRegion()->isAncestor(block->getParent()) ||
        (!op && block == variable.getOwner()))
      return 0;
    if (!op || op->getNumRegions() != 0)
      return std::nullopt;
    if (llvm::all_of(op->getOperands(), [&](Value v) { return slope(v) == 0; }))
      return 0;
    if (!current.getType().isIndex() || !isa<arith::AddIOp, arith::SubIOp>(op))
      return std::nullopt;
    Slope lhs = slope(op->getOperand(0));
    Slope rhs = slope(op->getOperand(1));
    if (!lhs || !rhs)
      return std::nullopt;
    return isa<arith::AddIOp>(op) ? *lhs + *rhs : *lhs - *rhs;
  };
  return Prover<Slope>(rule)(value);
}

int64_t tile::getAlignment(Value tensor) {
  // An outlined kernel puts each tensor together again from its parameters.
  if (auto rebuilt = tensor.getDefiningOp<memref::ReinterpretCastOp>();
      rebuilt && rebuilt->getParentOp()->hasAttr("gpu.kernel"))
    tensor = rebuilt.getSource();
  if (auto argument = dyn_cast<BlockArgument>(tensor);
      argument && argument.getOwner()->isEntryBlock())
    if (auto function =
            dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp()))
      if (auto bytes = function.getArgAttrOfType<IntegerAttr>(
              argument.getArgNumber(), kAlignmentAttr))
        return bytes.getInt();
  return getElementBytes(tensor.getType());
}

LogicalResult tile::collectTimelessSlice(ValueRange values, Operation *scope,
                                         SetVector<Operation *> &slice) {
  for (Value value : values) {
    if (!scope->isAncestor(value.getParentBlock()->getParentOp()))
      continue;
    Operation *op = value.getDefiningOp();
    if (!op) {
      if (value.getParentBlock()->getParentOp() != scope &&
          !getCountedLoop(value))
        return failure();
      continue;
    }
    if (slice.contains(op))
      continue;
    auto readsConstantData = [&](const Access &access) {
      return !access.isWrite && access.memory.isTensor() &&
             !mayWrite(scope, access.memory);
    };
    if (!llvm::all_of(getAccesses(op), readsConstantData))
      return failure();
    SetVector<Value> inputs(llvm::from_range, op->getOperands());
    getUsedValuesDefinedAbove(op->getRegions(), inputs);
    if (failed(collectTimelessSlice(inputs.getArrayRef(), scope, slice)))
      return failure();
    slice.insert(op);
  }
  return success();
}
