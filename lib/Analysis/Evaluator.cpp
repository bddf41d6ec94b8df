//===- Evaluator.cpp - The values of scalar expressions -------------------===//

#include "Tile/Analysis/Evaluator.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::tile;

void Evaluator::bind(Value value, int64_t number) {
  bindings[value] = IntegerAttr::get(value.getType(), number);
  results.clear();
}

std::optional<int64_t> Evaluator::getInteger(OpFoldResult value) {
  auto computed = dyn_cast<Value>(value);
  auto number = dyn_cast_if_present<IntegerAttr>(
      computed ? evaluate(computed) : cast<Attribute>(value));
  return number ? number.getValue().trySExtValue() : std::nullopt;
}

Attribute Evaluator::evaluate(Value value) {
  if (Attribute bound = bindings.lookup(value))
    return bound;
  if (auto known = results.find(value); known != results.end())
    return known->second;
  Attribute result = fold(value.getDefiningOp());
  return results[value] = result;
}

Attribute Evaluator::fold(Operation *op) {
  if (!op || op->getNumResults() != 1 ||
      !isa_and_present<arith::ArithDialect>(op->getDialect()))
    return {};
  auto operands = llvm::map_to_vector(
      op->getOperands(), [&](Value operand) { return evaluate(operand); });
  SmallVector<OpFoldResult> folded;
  if (llvm::is_contained(operands, nullptr) ||
      failed(op->fold(operands, folded)))
    return {};
  // A fold in place has simplified the op without giving its value yet.
  if (folded.empty())
    return fold(op);
  auto forwarded = dyn_cast<Value>(folded.front());
  return forwarded ? evaluate(forwarded) : cast<Attribute>(folded.front());
}
