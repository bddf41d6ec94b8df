//===- Points.cpp - Statements at one point -------------------------------===//

#include "Points.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;

Value Point::read(Statement &statement, OpOperand &operand) {
  Value buffer = operand.get();
  if (!isa<MemRefType>(buffer.getType()))
    return buffer;
  if (TypedAttr splat = findSplat(buffer))
    return b.constant(splat);
  if (Value known = written.lookup(buffer))
    return known;
  SmallVector<Value> place;
  for (auto [axis, index] : llvm::zip_equal(
           statement.getAxes(operand),
           statement.op.getMatchingIndexingMap(&operand).getResults()))
    place.push_back(axis == Statement::kNoAxis
                        ? b.index(cast<AffineConstantExpr>(index).getValue())
                        : indices[axis]);
  return LoadOp::create(b, buffer, place);
}

Value Point::evaluate(Statement &statement, Value result) {
  b.setLoc(statement.op.getLoc());
  IRMapping values;
  for (OpOperand &operand : statement.op->getOpOperands())
    if (statement.op.payloadUsesValueFromOperand(&operand) &&
        (!statement.combination || &operand != &statement.getOutput()))
      values.map(statement.op.getMatchingBlockArgument(&operand),
                 read(statement, operand));
  for (Operation &op : statement.op.getBlock()->without_terminator()) {
    if (auto index = dyn_cast<linalg::IndexOp>(op))
      values.map(index, indices[statement.axisOfLoop[index.getDim()]]);
    else if (&op != statement.combination)
      b.clone(op, values);
  }
  return values.lookupOrDefault(result);
}

void Point::run(Statement &statement) {
  Value value = evaluate(
      statement, statement.op.getBlock()->getTerminator()->getOperand(0));
  written[statement.getOutput().get()] = value;
}

Value Point::getTerm(Statement &statement) {
  Value old = statement.op.getMatchingBlockArgument(&statement.getOutput());
  OperandRange operands = statement.combination->getOperands();
  return evaluate(statement, operands[operands[0] == old]);
}

void Point::finish(Statement &statement, Value total) {
  b.setLoc(statement.op.getLoc());
  Value old = read(statement, statement.getOutput());
  Value result = total;
  // If the old value is zero, a product's total need not be added to it.
  if (statement.kind != Statement::Kind::Product ||
      !(matchPattern(old, m_PosZeroFloat()) || matchPattern(old, m_Zero()))) {
    OperationState state(b.getLoc(), statement.combination->getName());
    state.addOperands({b.convertElements(old, total.getType()), total});
    state.addTypes(total.getType());
    result = b.create(state)->getResult(0);
  }
  written[statement.getOutput().get()] =
      b.convertElements(result, old.getType());
}

bool tile::needsGuard(Statement &statement) {
  return llvm::any_of(*statement.op.getBlock(), [](Operation &op) {
    return op.getNumRegions() != 0 ||
           isa<arith::DivSIOp, arith::DivUIOp, arith::CeilDivSIOp,
               arith::CeilDivUIOp, arith::FloorDivSIOp, arith::RemSIOp,
               arith::RemUIOp>(op);
  });
}
