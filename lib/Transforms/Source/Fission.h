//===- Fission.h - Loop fission at barriers ---------------------*- C++ -*-===//
//
// A region that many members run, threads or blocks, with a barrier inside,
//
//   region (%id) { A  for ... { B  barrier  C } }
//
// means the same as several regions in a row, each of which ends in a barrier:
//
//   region (%id) { A }  for ... { region (%id) { B }  region (%id) { C } }
//
// The control flow round a barrier leaves the region, so its path may not
// depend on the member. A value that a later piece uses is rematerialized if
// that reads no memory. Otherwise it is kept in an array with one element, a
// *cell*, for each member.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TRANSFORMS_SOURCE_FISSION_H
#define TILE_LIB_TRANSFORMS_SOURCE_FISSION_H

#include "Tile/Dialect/Builder.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile {

class Fission {
public:
  explicit Fission(Operation *whole) : whole(whole) {}
  virtual ~Fission() = default;

  /// Replaces the op by its pieces, or reports control flow that cannot leave
  /// it.
  LogicalResult run();

protected:
  /// Whether `op` ends a piece. It stays, between the pieces.
  virtual bool isBarrier(Operation *op) const = 0;
  /// Whether `op` can run between the pieces, if its operands are known there.
  virtual bool canRunOutside(Operation *op) const = 0;
  /// If the members may disagree on `value`, the source of the divergence. Null
  /// leaves the decision to `canRunOutside`.
  virtual Value findDivergence(Value value) const { return nullptr; }
  /// Whether a loop or a branch with no barrier may be cut as if it had one,
  /// when one of its results is needed between the pieces.
  virtual bool canCutWithoutBarrier() const { return false; }
  /// Completes the error that a barrier may not "depend on a value that".
  virtual StringRef explainObstacle() const = 0;
  /// An empty op with the variables of the whole.
  virtual Operation *createPiece(Builder &b) = 0;

  /// An array with one element for each member, and a member's place in it.
  virtual Value allocateCells(Location loc, Type element) = 0;
  virtual Value emitMemberIndex(Builder &b, Block &piece) = 0;
  /// Runs at the end, while the original op and the pieces all exist.
  virtual void finish() {}

  Operation *whole;
  SmallVector<Operation *> pieces;
  /// For each piece, what stands for the values of other pieces.
  DenseMap<Operation *, IRMapping> imports;

private:
  LogicalResult reportObstacle(Value value, Operation *barrier);
  LogicalResult keepOutside(Value value, Operation *barrier);
  LogicalResult keepControlOutside(Operation *op, Operation *barrier);
  LogicalResult keepOutside(Operation *barrier);
  void carryInCells();
  void cut(Block &block);
  Value import(Builder &b, Operation *piece, Value value);
  Value getCells(Value value);

  DenseSet<Operation *> outside;
  /// The loops and branches that are cut into pieces.
  SetVector<Operation *> control;
  DenseMap<Value, Value> cells;
};

/// The type in which a fragment or a tensor holds a scalar. They hold neither
/// `index`, i1 nor f64.
Type getStoredType(Type type);
/// From a scalar to its stored type, or back.
Value convertForStorage(Builder &b, Value value, Type type);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SOURCE_FISSION_H
