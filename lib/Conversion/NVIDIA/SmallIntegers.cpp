//===- SmallIntegers.cpp - Conversions that need no converter -------------===//

#include "Kernel.h"
#include "Tile/Analysis/Integers.h"
#include "Tile/Transforms/Utils/Prerequisites.h"

using namespace mlir;
using namespace mlir::tile;

/// An SM converts 16 integers a cycle, but adds 256 halves. A small integer n,
/// put in the low mantissa bits of a power of two, gives exactly that power
/// plus n.
static void convertByAdding(Operation *op) {
  auto type = dyn_cast<FloatType>(op->getResultTypes().front());
  if (!type || type.getWidth() != 16)
    return;
  Value integer = op->getOperand(0);
  llvm::ConstantRange range = IntegerAnalysis(op).getRange(integer);
  int64_t power = int64_t{1} << (type.getFPMantissaWidth() - 1);
  bool isSigned = isa<arith::SIToFPOp>(op);
  int64_t least =
      isSigned ? std::min<int64_t>(range.getSignedMin().getSExtValue(), 0) : 0;
  if (least <= -power || !(isSigned ? range.getSignedMax().slt(power + least)
                                    : range.getUnsignedMax().ult(power)))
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
