//===- Builder.cpp - Short names for common scalar code -------------------===//

#include "Tile/Dialect/Builder.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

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

Value tile::Builder::linearize(ValueRange indices, ArrayRef<int64_t> shape) {
  Value number = indices.front();
  for (auto [index, extent] :
       llvm::zip_equal(indices.drop_front(), shape.drop_front()))
    number = add(mul(number, extent), index);
  return number;
}

std::pair<Value, Value> tile::Builder::placeInPanel(Value number, Value first,
                                                    Operand breadth, Value rows,
                                                    Value columns) {
  Value inPanel = sub(number, mul(first, columns));
  Value own = min(sub(rows, first), breadth);
  Value row = add(first, rem(inPanel, own));
  return {row, div(inPanel, own)};
}

SmallVector<Value> tile::Builder::delinearize(Value number,
                                              ArrayRef<int64_t> shape) {
  SmallVector<Value> indices(shape.size());
  for (size_t dim = shape.size() - 1; dim > 0; --dim) {
    indices[dim] = rem(number, shape[dim]);
    number = div(number, shape[dim]);
  }
  indices.front() = number;
  return indices;
}

SmallVector<Value> tile::Builder::decode(ArrayRef<Digit> digits, Value number,
                                         int64_t rank) {
  SmallVector<Value> coordinates(rank, integer(number.getType(), 0));
  int64_t weight = 1;
  for (const Digit &digit : digits) {
    if (!digit.isReplica())
      coordinates[digit.dim] =
          add(coordinates[digit.dim],
              mul(rem(div(number, weight), digit.extent), digit.stride));
    weight *= digit.extent;
  }
  return coordinates;
}

tile::Builder::Placement tile::Builder::locate(Value tensor) {
  // The op's folder would make constants behind a dialect conversion's back.
  auto metadata = memref::ExtractStridedMetadataOp::create(*this, tensor);
  auto values = [&](ArrayRef<OpFoldResult> mixed) {
    return getValueOrCreateConstantIndexOp(*this, getLoc(), mixed);
  };
  Value base = memref::ExtractAlignedPointerAsIndexOp::create(*this, tensor);
  Value offset = values(metadata.getConstifiedMixedOffset()).front();
  return {add(base, mul(offset, getAddressUnit(tensor.getType()))),
          values(metadata.getConstifiedMixedSizes()),
          values(metadata.getConstifiedMixedStrides())};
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
    if (elementType.isF64())
      return arith::ExtFOp::create(*this, to, value);
    return arith::TruncFOp::create(*this, to, value);
  }
  // An f32 in between would drop bits that these keep.
  if (from.isF64() && elementType.isInteger())
    return arith::FPToSIOp::create(*this, to, value);
  if (from.isInteger() && elementType.isF64())
    return arith::SIToFPOp::create(*this, to, value);
  if (!elementType.isF32())
    return convertElements(convertElements(value, getF32Type()), elementType);
  if (from.isInteger())
    return arith::SIToFPOp::create(*this, to, value);
  if (from.isF64())
    return arith::TruncFOp::create(*this, to, value);
  return arith::ExtFOp::create(*this, to, value);
}

Value tile::Builder::resize(Value value, int64_t bits) {
  Type type = getIntegerType(bits);
  return value.getType().getIntOrFloatBitWidth() < bits
             ? createOrFold<arith::ExtUIOp>(type, value)
             : convertElements(value, type);
}

Value tile::Builder::bitcast(Value value, Type type) {
  return value.getType() == type ? value
                                 : arith::BitcastOp::create(*this, type, value);
}

std::optional<tile::Combiner> tile::findCombiner(Operation *op) {
  return TypeSwitch<Operation *, std::optional<Combiner>>(op)
      .Case<arith::AddFOp, arith::AddIOp>([](auto) { return Combiner::Add; })
      .Case<arith::MaximumFOp, arith::MaxSIOp>(
          [](auto) { return Combiner::Max; })
      .Case<arith::MinimumFOp, arith::MinSIOp>(
          [](auto) { return Combiner::Min; })
      .Case([](arith::MaxNumFOp) { return Combiner::MaxNum; })
      .Case([](arith::MinNumFOp) { return Combiner::MinNum; })
      .Case([](arith::MaxUIOp) { return Combiner::MaxUnsigned; })
      .Case([](arith::MinUIOp) { return Combiner::MinUnsigned; })
      .Case([](arith::AndIOp) { return Combiner::And; })
      .Case([](arith::OrIOp) { return Combiner::Or; })
      .Case([](arith::XOrIOp) { return Combiner::Xor; })
      .Default(std::nullopt);
}

arith::AtomicRMWKind tile::getKind(Combiner combiner, Type type) {
  using enum arith::AtomicRMWKind;
  switch (combiner) {
  case Combiner::Add:
    return type.isInteger() ? addi : addf;
  case Combiner::Max:
    return type.isInteger() ? maxs : maximumf;
  case Combiner::Min:
    return type.isInteger() ? mins : minimumf;
  case Combiner::MaxNum:
    return type.isInteger() ? maxs : maxnumf;
  case Combiner::MinNum:
    return type.isInteger() ? mins : minnumf;
  case Combiner::MaxUnsigned:
    return maxu;
  case Combiner::MinUnsigned:
    return minu;
  case Combiner::And:
    return andi;
  case Combiner::Or:
    return ori;
  case Combiner::Xor:
    return xori;
  case Combiner::Exchange:
    return assign;
  }
  llvm_unreachable("the verifier knows no other");
}

Value tile::Builder::multiplyAdd(Value lhs, Value rhs, Value addend) {
  if (addend.getType().isInteger())
    return add(mul(lhs, rhs), addend);
  return math::FmaOp::create(*this, lhs, rhs, addend);
}

Value tile::Builder::combine(Combiner combiner, Value lhs, Value rhs) {
  if (combiner == Combiner::Exchange)
    return rhs;
  return arith::getReductionOp(getKind(combiner, lhs.getType()), *this,
                               getLoc(), lhs, rhs);
}

Value tile::Builder::identity(Combiner combiner, Type type) {
  // Upstream gives +0 for a sum, which would change -0.
  if (combiner == Combiner::Add && !type.isInteger())
    return constant(getFloatAttr(type, -0.0));
  return arith::getIdentityValue(getKind(combiner, type), type, *this,
                                 getLoc());
}

Value tile::Builder::prepareTerm(Value element, Type type,
                                 bool takesMagnitude) {
  Value term = convertElements(element, type);
  if (!takesMagnitude)
    return term;
  if (type.isInteger())
    return math::AbsIOp::create(*this, term);
  return math::AbsFOp::create(*this, term);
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

SmallVector<Value>
tile::Builder::branch(Value condition,
                      function_ref<SmallVector<Value>()> ifTrue,
                      function_ref<SmallVector<Value>()> ifFalse) {
  if (APInt known; matchPattern(condition, m_ConstantInt(&known)))
    return known.isOne() ? ifTrue() : ifFalse();
  auto emitArm = [&](Region &arm, function_ref<SmallVector<Value>()> body) {
    InsertionGuard guard(*this);
    createBlock(&arm);
    return scf::YieldOp::create(*this, body());
  };
  // The types of the results are known only once an arm has been emitted.
  auto draft = scf::IfOp::create(*this, TypeRange(), condition);
  scf::YieldOp yield = emitArm(draft.getThenRegion(), ifTrue);
  emitArm(draft.getElseRegion(), ifFalse);
  auto result = scf::IfOp::create(*this, yield.getOperandTypes(), condition);
  result.getThenRegion().takeBody(draft.getThenRegion());
  result.getElseRegion().takeBody(draft.getElseRegion());
  draft.erase();
  return result.getResults();
}

void tile::Builder::repeat(Value count, function_ref<void(Value)> body) {
  Value first = integer(count.getType(), 0);
  auto loop =
      scf::ForOp::create(*this, first, count, integer(count.getType(), 1));
  InsertionGuard guard(*this);
  setInsertionPoint(loop.getBody()->getTerminator());
  body(loop.getInductionVar());
}

tile::ParallelOp tile::Builder::parallel(ArrayRef<int64_t> extents,
                                         function_ref<void(ValueRange)> body) {
  return ParallelOp::create(*this, SmallVector<Count>(extents), body);
}

void tile::replaceCumsums(Operation *root) {
  root->walk([](CumsumOp sum) {
    IRRewriter(sum).replaceOpWithNewOp<ScanOp>(sum, Combiner::Add,
                                               sum.getSource(), sum.getDim(),
                                               sum.getDest(), sum.getReverse());
  });
}

scf::ForOp tile::replaceByPlainLoop(PipelinedOp loop) {
  IRRewriter rewriter(loop);
  auto plain = scf::ForOp::create(rewriter, loop.getLoc(), loop.getLowerBound(),
                                  loop.getUpperBound(), loop.getStep());
  rewriter.inlineBlockBefore(loop.getBody(), plain.getBody()->getTerminator(),
                             plain.getInductionVar());
  loop.erase();
  return plain;
}
