//===- Scalars.cpp - What can be proved about an index --------------------===//

#include "Tile/Analysis/Scalars.h"

#include "Prover.h"
#include "Tile/Dialect/Internals.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/Support/CheckedArithmetic.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

LoopLikeOpInterface tile::getCountedLoop(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument)
    return {};
  auto loop = dyn_cast<LoopLikeOpInterface>(argument.getOwner()->getParentOp());
  return isa_and_present<scf::ForOp, PipelinedOp>(loop.getOperation()) &&
                 loop.getSingleInductionVar() == value
             ? loop
             : nullptr;
}

/// The first value of a loop's counter, and its step.
static std::pair<Value, Value> getProgression(LoopLikeOpInterface loop) {
  return {cast<Value>(loop.getSingleLowerBound().value_or(nullptr)),
          cast<Value>(loop.getSingleStep().value_or(nullptr))};
}

/// An aligned tensor's rows are multiples of the alignment.
static int64_t getSizeDivisor(memref::DimOp size) {
  auto type = dyn_cast<MemRefType>(size.getSource().getType());
  if (!type || !isTensorType(type) ||
      size.getConstantIndex() != type.getRank() - 1)
    return 1;
  return getAlignment(size.getSource()) / getElementBytes(type);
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
    if (auto size = dyn_cast<memref::DimOp>(op))
      return std::gcd(limit, getSizeDivisor(size));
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
      return isa<LaunchOp, PersistentOp, ParallelOp>(
          current.getParentBlock()->getParentOp());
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

/// The most that a value can be, which is known not to be negative either.
using Bound = std::optional<int64_t>;

static Bound boundCounter(LoopLikeOpInterface loop, Prover<Bound> &bound) {
  auto [first, step] = getProgression(loop);
  Bound end = bound(cast<Value>(loop.getSingleUpperBound().value_or(nullptr)));
  if (!end || !bound(first))
    return std::nullopt;
  int64_t last = std::max<int64_t>(*end - 1, 0);
  std::optional<int64_t> start = getConstantIntValue(first);
  int64_t stride = getConstantIntValue(step).value_or(0);
  return start && stride > 0 && last > *start ? last - (last - *start) % stride
                                              : last;
}

/// The `n` of `x - floor(x / n) * n`, which is how `arith` spells the remainder
/// that is never negative. Else 0.
static int64_t matchFloorModulus(Operation *op) {
  auto product = op->getOperand(1).getDefiningOp<arith::MulIOp>();
  auto quotient =
      product ? product.getLhs().getDefiningOp<arith::FloorDivSIOp>() : nullptr;
  return isa<arith::SubIOp>(op) && quotient &&
                 quotient.getLhs() == op->getOperand(0) &&
                 quotient.getRhs() == product.getRhs()
             ? getConstantIntValue(product.getRhs()).value_or(0)
             : 0;
}

/// As if the result's type were wide enough.
static Bound boundArithmetic(Operation *op, Prover<Bound> &bound) {
  if (isa<arith::IndexCastOp, arith::IndexCastUIOp, arith::ExtSIOp,
          arith::ExtUIOp>(op))
    return bound(op->getOperand(0));
  if (op->getNumOperands() != 2)
    return std::nullopt;
  if (int64_t modulus = matchFloorModulus(op); modulus > 0)
    return modulus - 1;
  Bound lhs = bound(op->getOperand(0));
  Bound rhs = bound(op->getOperand(1));
  int64_t right = getConstantIntValue(op->getOperand(1)).value_or(0);
  if (right > 0 &&
      (isa<arith::RemUIOp>(op) ||
       (isa<arith::RemSIOp>(op) && isNonNegative(op->getOperand(0)))))
    return std::min(right - 1, lhs.value_or(right));
  if (isa<arith::DivUIOp, arith::DivSIOp, arith::FloorDivSIOp>(op) && lhs &&
      right > 0)
    return *lhs / right;
  if (isa<arith::ShRUIOp, arith::ShRSIOp>(op) && lhs && right > 0 && right < 64)
    return *lhs >> right;
  if (isa<arith::AndIOp, arith::MinUIOp>(op) && (lhs || rhs))
    return std::min(lhs.value_or(INT64_MAX), rhs.value_or(INT64_MAX));
  if (isa<arith::AddIOp>(op) && lhs && rhs)
    return llvm::checkedAdd(*lhs, *rhs);
  if (isa<arith::MulIOp>(op) && lhs && rhs)
    return llvm::checkedMul(*lhs, *rhs);
  return std::nullopt;
}

static Bound keepIfFits(Bound most, Type type) {
  return most && (type.isIndex() ||
                  llvm::isIntN(type.getIntOrFloatBitWidth(), *most))
             ? most
             : std::nullopt;
}

bool tile::isBelow(Value value, int64_t limit) {
  auto rule = [](Value current, Prover<Bound> &bound) -> Bound {
    if (std::optional<int64_t> number = getConstantIntValue(current))
      return *number >= 0 ? number : std::nullopt;
    if (LoopLikeOpInterface loop = getCountedLoop(current))
      return boundCounter(loop, bound);
    if (!current.getType().isIntOrIndex())
      return std::nullopt;
    if (Operation *op = current.getDefiningOp())
      return keepIfFits(boundArithmetic(op, bound), current.getType());
    auto variable = cast<BlockArgument>(current);
    auto loop = dyn_cast<ParallelOp>(variable.getOwner()->getParentOp());
    if (!loop || !loop.getDynamicExtents().empty())
      return std::nullopt;
    return loop.getExtents()[variable.getArgNumber()] - 1;
  };
  Bound most = Prover<Bound>(rule)(value);
  return most && *most < limit;
}

std::optional<int64_t> tile::getSlope(Value value, BlockArgument variable,
                                      int64_t length) {
  using Slope = std::optional<int64_t>;
  auto rule = [&](Value current, Prover<Slope> &slope) -> Slope {
    if (current == variable)
      return 1;
    Operation *op = current.getDefiningOp();
    Block *block = current.getParentBlock();
    if (!variable.getParentRegion()->isAncestor(block->getParent()) ||
        (!op && block == variable.getOwner()))
      return 0;
    if (!op || op->getNumRegions() != 0 || isa<AtomicOp, LocalOp>(op))
      return std::nullopt;
    if (llvm::all_of(op->getOperands(), [&](Value v) { return slope(v) == 0; }))
      return 0;
    if (!current.getType().isIndex() || op->getNumOperands() != 2)
      return std::nullopt;
    Slope lhs = slope(op->getOperand(0));
    Slope rhs = slope(op->getOperand(1));
    if (!lhs || !rhs)
      return std::nullopt;
    if (isa<arith::AddIOp, arith::SubIOp>(op))
      return isa<arith::AddIOp>(op) ? *lhs + *rhs : *lhs - *rhs;

    // An aligned run crosses no multiple of a multiple of its length.
    bool isUnsigned = isa<arith::DivUIOp, arith::RemUIOp>(op) ||
                      (isa<arith::DivSIOp, arith::RemSIOp>(op) &&
                       isNonNegative(op->getOperand(0)));
    if (isUnsigned && lhs == 1 && rhs == 0 &&
        llvm::all_of(op->getOperands(), [&](Value operand) {
          return getDivisor(operand, length, variable) == length;
        }))
      return isa<arith::RemUIOp, arith::RemSIOp>(op) ? 1 : 0;
    return std::nullopt;
  };
  return Prover<Slope>(rule)(value);
}

bool tile::isZeroBits(TypedAttr pad) {
  return !pad ||
         pad == mlir::Builder(pad.getContext()).getZeroAttr(pad.getType());
}

/// For a dense tensor whose address is a multiple of `bytes`.
static int64_t getRowAlignment(MemRefType type, ValueRange dynamicSizes,
                               int64_t bytes) {
  int64_t elementBytes = getElementBytes(type);
  int64_t limit = bytes / elementBytes;
  int64_t length = type.getShape().back();
  return elementBytes * (ShapedType::isStatic(length)
                             ? std::gcd(length, limit)
                             : getDivisor(dynamicSizes.back(), limit));
}

/// In the identity layout, both are dense and start at one address.
static bool isReshape(memref::ReinterpretCastOp view) {
  auto source = dyn_cast<MemRefType>(view.getSource().getType());
  return source && source.getLayout().isIdentity() &&
         view.getType().getLayout().isIdentity() &&
         view.getType().hasStaticShape();
}

int64_t tile::getAlignment(Value tensor) {
  if (auto workspace = tensor.getDefiningOp<WorkspaceOp>())
    return getRowAlignment(workspace.getType(), workspace.getDynamicSizes(),
                           getChip(workspace).maxVectorBytes);
  if (auto view = tensor.getDefiningOp<memref::ReinterpretCastOp>()) {
    // An outlined kernel puts each tensor together again from its parameters.
    if (view->getParentOp()->hasAttr("gpu.kernel"))
      return getAlignment(view.getSource());
    if (isReshape(view))
      return getRowAlignment(view.getType(), {},
                             getAlignment(view.getSource()));
  }
  if (auto argument = dyn_cast<BlockArgument>(tensor);
      argument && argument.getOwner()->isEntryBlock())
    if (auto function =
            dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp()))
      if (auto bytes = function.getArgAttrOfType<IntegerAttr>(
              argument.getArgNumber(), kAlignmentAttr))
        return bytes.getInt();
  return getElementBytes(tensor.getType());
}
