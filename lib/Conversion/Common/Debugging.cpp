//===- Debugging.cpp - Printing and assertions, for every device ----------===//

#include "Tile/Conversion/Common/Debugging.h"

#include "Tile/Dialect/Internals.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;

static Value widen(tile::Builder &b, Value value) {
  Type type = value.getType();
  if (isa<FloatType>(type))
    return type.isF64() ? value
                        : arith::ExtFOp::create(b, b.getF64Type(), value);
  if (type.isIndex())
    return b.castIndex(value, b.getI64Type());
  return type.isInteger(1) ? arith::ExtUIOp::create(b, b.getI64Type(), value)
                           : b.convertElements(value, b.getI64Type());
}

void tile::emitDebugOp(Builder &b, Operation *op, ValueRange operands) {
  if (auto assertion = dyn_cast<AssertOp>(op)) {
    cf::AssertOp::create(b, operands.front(), assertion.getText());
    return;
  }
  if (isa<AssumeOp>(op)) {
    cf::AssertOp::create(b, operands.front(), "an assumption must hold");
    return;
  }
  SmallVector<StringRef> pieces;
  cast<PrintOp>(op).getText().split(pieces, '%');
  std::string format = llvm::join(pieces, "%%");
  SmallVector<Value> values;
  for (Value operand : operands) {
    values.push_back(widen(b, operand));
    StringRef real = operand.getType().isF64() ? " %.17g" : " %.9g";
    format += values.back().getType().isF64() ? real : " %lld";
  }
  gpu::PrintfOp::create(b, format + "\n", values);
}

void tile::dropAssumptions(Operation *root) {
  root->walk([](AssumeOp assumption) { assumption.erase(); });
}
