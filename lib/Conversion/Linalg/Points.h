//===- Points.h - Statements at one point -----------------------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_LINALG_POINTS_H
#define TILE_LIB_CONVERSION_LINALG_POINTS_H

#include "Statements.h"
#include "Tile/Dialect/Builder.h"

namespace mlir::tile {

/// Emits the scalar code of statements, for one index along each axis. What
/// they write stays in values, for later ones to read.
class Point {
public:
  Point(Builder &b, SmallVector<Value> indices)
      : b(b), indices(std::move(indices)) {}

  /// Runs an elementwise statement.
  void run(Statement &statement);
  /// Runs a product or a reduction whose terms combine to `total`.
  void finish(Statement &statement, Value total);
  /// What a reduction combines here.
  Value getTerm(Statement &statement);

  Value getWritten(Value buffer) const { return written.lookup(buffer); }

private:
  Value read(Statement &statement, OpOperand &operand);
  /// Runs the body but for its combination, and gives `result`'s value.
  Value evaluate(Statement &statement, Value result);

  Builder &b;
  SmallVector<Value> indices;
  DenseMap<Value, Value> written;
};

/// Whether a statement could divide by the zeros that lie past the edges.
bool needsGuard(Statement &statement);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_LINALG_POINTS_H
