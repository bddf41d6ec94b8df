//===- SmallIntegers.cpp - Conversions that need no converter -------------===//

#include "Kernel.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Interfaces/InferIntRangeInterface.h"

using namespace mlir;
using namespace mlir::tile;

/// Enough to see through the unpacking of a byte.
static constexpr int kMaxDepth = 6;

/// Those that unpack bits. Upstream's ranges of some others are too narrow:
/// that of `ceildivsi` lacks the quotient of the least integer.
static bool hasTrustedRange(Operation *op) {
  return isa<arith::ConstantOp, arith::AndIOp, arith::ShRUIOp, arith::ShRSIOp,
             arith::ExtUIOp, arith::ExtSIOp, arith::TruncIOp, arith::AddIOp,
             arith::SubIOp>(op);
}

static ConstantIntRanges findRange(Value value, int depth = 0) {
  auto range = ConstantIntRanges::maxRange(
      ConstantIntRanges::getStorageBitwidth(value.getType()));
  auto op = value.getDefiningOp<InferIntRangeInterface>();
  if (depth == kMaxDepth || !op || !hasTrustedRange(op) ||
      !llvm::all_of(op->getOperandTypes(), std::mem_fn(&Type::isIntOrIndex)))
    return range;
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return findRange(operand, depth + 1);
  });
  op.inferResultRanges(
      operands, [&](Value, const ConstantIntRanges &found) { range = found; });
  return range;
}

/// An SM converts 16 integers a cycle, but adds 256 halves. A small integer in
/// the low bits of a power of two is that much more than the power, exactly.
static void convertByAdding(Operation *op) {
  auto type = dyn_cast<FloatType>(op->getResultTypes().front());
  if (!type || type.getWidth() != 16)
    return;
  Value integer = op->getOperand(0);
  ConstantIntRanges range = findRange(integer);
  int64_t power = int64_t{1} << (type.getFPMantissaWidth() - 1);
  bool isSigned = isa<arith::SIToFPOp>(op);
  int64_t least =
      isSigned ? std::min<int64_t>(range.smin().getSExtValue(), 0) : 0;
  if (least <= -power ||
      !(isSigned ? range.smax().slt(power + least) : range.umax().ult(power)))
    return;

  tile::Builder b(op);
  Type half = b.getI16Type();
  if (!isSigned && integer.getType().getIntOrFloatBitWidth() < 16)
    integer = arith::ExtUIOp::create(b, half, integer);
  auto constant = [&](int64_t number) {
    return b.getFloatAttr(type, static_cast<double>(number));
  };
  int64_t bits = constant(power).getValue().bitcastToAPInt().getSExtValue();
  Value raised =
      b.bitcast(b.add(b.convertElements(integer, half), bits - least), type);
  IRRewriter(op).replaceOp(
      op,
      arith::SubFOp::create(b, raised, b.constant(constant(power - least))));
}

void tile::lowerSmallIntegers(gpu::GPUFuncOp function) {
  for (Operation *op : collect<Operation *>(function))
    if (isa<arith::SIToFPOp, arith::UIToFPOp>(op))
      convertByAdding(op);
}
