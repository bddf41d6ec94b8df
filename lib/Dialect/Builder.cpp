//===- Builder.cpp - Short names for common scalar code -------------------===//

#include "Tile/Dialect/Builder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

Value tile::Builder::constant(TypedAttr value) {
  return arith::ConstantOp::create(*this, value);
}

Value tile::Builder::integer(Type type, int64_t value) {
  return constant(getIntegerAttr(type, value));
}

Value tile::Builder::materialize(Type type, Operand operand) {
  if (const auto *number = std::get_if<int64_t>(&operand))
    return integer(type, *number);
  return std::get<Value>(operand);
}

Value tile::Builder::compare(arith::CmpIPredicate predicate, Value lhs,
                             Operand rhs) {
  return createOrFold<arith::CmpIOp>(predicate, lhs,
                                     materialize(lhs.getType(), rhs));
}

Value tile::Builder::select(Value condition, Value ifTrue, Value ifFalse) {
  return createOrFold<arith::SelectOp>(condition, ifTrue, ifFalse);
}

Value tile::Builder::castIndex(Value value, Type type) {
  if (value.getType() == type)
    return value;
  return createOrFold<arith::IndexCastUIOp>(type, value);
}

Value tile::Builder::convertElements(Value value, Type elementType) {
  Type from = getElementTypeOrSelf(value);
  if (from == elementType)
    return value;
  Type to = elementType;
  if (auto vector = dyn_cast<VectorType>(value.getType()))
    to = vector.clone(elementType);

  if (from.isInteger() && elementType.isInteger()) {
    if (from.getIntOrFloatBitWidth() < elementType.getIntOrFloatBitWidth())
      return arith::ExtSIOp::create(*this, to, value);
    return arith::TruncIOp::create(*this, to, value);
  }
  if (from.isF32()) {
    if (elementType.isInteger())
      return arith::FPToSIOp::create(*this, to, value);
    return arith::TruncFOp::create(*this, to, value);
  }
  if (!elementType.isF32())
    return convertElements(convertElements(value, getF32Type()), elementType);
  if (from.isInteger())
    return arith::SIToFPOp::create(*this, to, value);
  return arith::ExtFOp::create(*this, to, value);
}

void tile::Builder::when(Value condition, function_ref<void()> body) {
  if (matchPattern(condition, m_One()))
    return body();
  auto branch = scf::IfOp::create(*this, condition, /*withElseRegion=*/false);
  InsertionGuard guard(*this);
  setInsertionPoint(branch.thenYield());
  body();
}

SmallVector<Value> tile::Builder::when(Value condition,
                                       function_ref<SmallVector<Value>()> body,
                                       ValueRange otherwise) {
  if (matchPattern(condition, m_One()))
    return body();
  auto branch = scf::IfOp::create(*this, otherwise.getTypes(), condition,
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(*this, body());
  setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(*this, otherwise);
  return branch.getResults();
}

void tile::Builder::repeat(Value count, function_ref<void(Value)> body) {
  Value first = integer(count.getType(), 0);
  auto loop =
      scf::ForOp::create(*this, first, count, integer(count.getType(), 1));
  InsertionGuard guard(*this);
  setInsertionPoint(loop.getBody()->getTerminator());
  body(loop.getInductionVar());
}
