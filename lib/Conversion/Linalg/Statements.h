//===- Statements.h - A linalg op, seen from its result ---------*- C++ -*-===//
//
// A statement runs once for each element of its result, which is its domain.
// The result's dimensions are its axes. A product or a reduction has one more
// axis, which it sums over. For a batched product, with the axes in brackets:
//
//   C[0, 1, 2] += A[0, 1, 3] * B[0, 3, 2]
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_CONVERSION_LINALG_STATEMENTS_H
#define TILE_LIB_CONVERSION_LINALG_STATEMENTS_H

#include "Tile/Dialect/Tile.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::tile {

struct Statement {
  enum class Kind : uint8_t { Elementwise, Product, Reduction };

  /// Nothing, with a remark, if the op cannot be converted.
  static std::optional<Statement> read(linalg::LinalgOp op);

  OpOperand &getOutput() { return *op.getDpsInitOperand(0); }
  MemRefType getDomain() {
    return cast<MemRefType>(getOutput().get().getType());
  }
  int64_t getSummedAxis() { return getDomain().getRank(); }
  /// For each dimension of `operand`, its axis, or kNoAxis where the index is a
  /// constant.
  SmallVector<int64_t> getAxes(OpOperand &operand);
  /// Whether each point touches only its own element of `operand`.
  bool isPointwise(OpOperand &operand);

  static constexpr int64_t kNoAxis = -1;

  linalg::LinalgOp op;
  Kind kind = Kind::Elementwise;
  SmallVector<int64_t> axisOfLoop;

  /// Unless the statement is elementwise: the body's op that takes the old
  /// value.
  Operation *combination = nullptr;
  Combiner combiner = Combiner::Add;

  /// For a product: the operands that have its rows and its columns, those two
  /// axes, and the type that is multiplied.
  std::array<OpOperand *, 2> factors = {};
  std::array<int64_t, 2> matrixAxes = {};
  Type factorType = nullptr;
};

/// The value of a constant global whose elements are all equal, or null.
TypedAttr findSplat(Value buffer);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_LINALG_STATEMENTS_H
