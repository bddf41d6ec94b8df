//===- Builder.h - Short names for common scalar code -----------*- C++ -*-===//

#ifndef TILE_DIALECT_BUILDER_H
#define TILE_DIALECT_BUILDER_H

#include "Tile/Dialect/Tile.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Builders.h"

#include <variant>

namespace mlir::tile {

/// The combiner that `op` applies, if it is one.
std::optional<Combiner> findCombiner(Operation *op);
/// Upstream's atomic kind for `combiner` on `type`.
arith::AtomicRMWKind getKind(Combiner combiner, Type type);

/// Emits `arith`, `scf` and parallel loops, folding as it goes. Integer helpers
/// take any integer or index type; division and `less` are unsigned.
class Builder : public ImplicitLocOpBuilder {
public:
  /// A value, or a number that takes the other operand's type.
  using Operand = std::variant<Value, int64_t>;

  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  /// Inserts before `op`, with its location.
  explicit Builder(Operation *op) : ImplicitLocOpBuilder(op->getLoc(), op) {}

  Value constant(TypedAttr value);
  Value integer(Type type, int64_t value);
  Value index(int64_t value) { return integer(getIndexType(), value); }
  Value i32(int64_t value) { return integer(getI32Type(), value); }
  Value i64(int64_t value) { return integer(getI64Type(), value); }
  Value boolean(bool value) { return constant(getBoolAttr(value)); }
  Value zero(Type type) { return constant(getZeroAttr(type)); }

  template <typename Op>
  Value apply(Value lhs, Operand rhs) {
    return createOrFold<Op>(lhs, materialize(lhs.getType(), rhs));
  }
  Value add(Value lhs, Operand rhs) { return apply<arith::AddIOp>(lhs, rhs); }
  Value sub(Value lhs, Operand rhs) { return apply<arith::SubIOp>(lhs, rhs); }
  Value mul(Value lhs, Operand rhs) { return apply<arith::MulIOp>(lhs, rhs); }
  Value div(Value lhs, Operand rhs) { return apply<arith::DivUIOp>(lhs, rhs); }
  Value rem(Value lhs, Operand rhs) { return apply<arith::RemUIOp>(lhs, rhs); }
  Value min(Value lhs, Operand rhs) { return apply<arith::MinSIOp>(lhs, rhs); }
  Value max(Value lhs, Operand rhs) { return apply<arith::MaxSIOp>(lhs, rhs); }
  Value bitAnd(Value lhs, Operand rhs) {
    return apply<arith::AndIOp>(lhs, rhs);
  }
  Value bitOr(Value lhs, Operand rhs) { return apply<arith::OrIOp>(lhs, rhs); }
  Value shiftLeft(Value lhs, Operand rhs) {
    return apply<arith::ShLIOp>(lhs, rhs);
  }
  Value shiftRight(Value lhs, Operand rhs) {
    return apply<arith::ShRUIOp>(lhs, rhs);
  }
  Value bitXor(Value lhs, Operand rhs) {
    return apply<arith::XOrIOp>(lhs, rhs);
  }

  Value compare(arith::CmpIPredicate predicate, Value lhs, Operand rhs);
  Value equal(Value lhs, Operand rhs) {
    return compare(arith::CmpIPredicate::eq, lhs, rhs);
  }
  Value less(Value lhs, Operand rhs) {
    return compare(arith::CmpIPredicate::ult, lhs, rhs);
  }
  Value select(Value condition, Value ifTrue, Value ifFalse);

  /// Converts between indices and an element's number in row-major order.
  Value linearize(ValueRange indices, ArrayRef<int64_t> shape);
  SmallVector<Value> delinearize(Value number, ArrayRef<int64_t> shape);

  /// The coordinates that `number` stands for in a layout.
  SmallVector<Value> decode(ArrayRef<Digit> digits, Value number, int64_t rank);

  /// Block swizzling: numbers `rows` x `columns` blocks in panels of `breadth`
  /// rows, each column by column. Gives the row and the column of block
  /// `number`, whose panel starts at row `first`.
  std::pair<Value, Value> placeInPanel(Value number, Value first,
                                       Operand breadth, Value rows,
                                       Value columns);

  /// Where a tensor lies, in values of type index.
  struct Placement {
    /// The address of the first element.
    Value address;
    SmallVector<Value> sizes;
    SmallVector<Value> strides;
  };
  Placement locate(Value tensor);

  /// Converts between `index` and an integer type, without a sign.
  Value castIndex(Value value, Type type);
  Value toIndex(Value value) { return castIndex(value, getIndexType()); }
  Value toI32(Value value) { return castIndex(value, getI32Type()); }
  /// Converts a scalar or a vector as `tile.copy` does.
  Value convertElements(Value value, Type elementType);
  /// Converts between integer types, without a sign.
  Value resize(Value value, int64_t bits);
  /// The same bits, as another scalar type of that width.
  Value bitcast(Value value, Type type);

  /// `lhs * rhs + addend`, rounded once if they are floats.
  Value multiplyAdd(Value lhs, Value rhs, Value addend);
  Value combine(Combiner combiner, Value lhs, Value rhs);
  /// The identity element of `combiner`.
  Value identity(Combiner combiner, Type type);
  /// An element of a reduction's source, ready to be combined in `type`.
  Value prepareTerm(Value element, Type type, bool takesMagnitude);

  /// Emits `body` under `condition`.
  void when(Value condition, function_ref<void()> body);
  /// Emits `body` under `condition`, and gives its results or `otherwise`.
  SmallVector<Value> when(Value condition,
                          function_ref<SmallVector<Value>()> body,
                          ValueRange otherwise);
  /// Emits both arms of a branch, unless `condition` is constant.
  SmallVector<Value> branch(Value condition,
                            function_ref<SmallVector<Value>()> ifTrue,
                            function_ref<SmallVector<Value>()> ifFalse);
  /// Emits a loop from 0 to `count`.
  void repeat(Value count, function_ref<void(Value)> body);
  ParallelOp parallel(ArrayRef<int64_t> extents,
                      function_ref<void(ValueRange)> body);

private:
  Value materialize(Type type, Operand operand);
};

/// Replaces each `tile.cumsum` under `root` by the `tile.scan` that it means.
void replaceCumsums(Operation *root);

/// Replaces `loop` by the `scf.for` that it means.
scf::ForOp replaceByPlainLoop(PipelinedOp loop);

} // namespace mlir::tile

#endif // TILE_DIALECT_BUILDER_H
