//===- BatchAccesses.h - Loads and stores for a batch -----------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_GPU_BATCHACCESSES_H
#define TILE_LIB_CONVERSION_GPU_BATCHACCESSES_H

#include "Batch.h"
#include "Elements.h"
#include "Tile/Analysis/DirectCopies.h"
#include "Tile/Analysis/Runs.h"

namespace mlir::tile {

/// Emits the element accesses of one parallel loop, as wide as its runs allow.
class BatchAccesses {
public:
  /// `isOwner` says whether the thread is the first replica of its iterations,
  /// which alone writes memory.
  BatchAccesses(Builder &b, ParallelOp loop, Value isOwner);

  /// If the loop's copies are asynchronous.
  static std::optional<DirectCopy> findDirectCopy(ParallelOp loop);

  /// Whether the store of such a copy does the work of `op`.
  bool isPartOfCopy(Operation *op) const;

  /// The accesses that are made in the place of `access`: none, itself, or the
  /// bundle whose anchor it is.
  ArrayRef<Operation *> getMembers(Operation *access);
  /// Which iterations of a batch of `size` make that access together.
  RunShape chooseRun(Operation *access, int64_t size);
  void emit(Operation *access, ArrayRef<Iteration *> run);

private:
  RunShape getShape(Operation *access);
  bool storesInOrder(Operation *access);
  LoadOp findLoadToKeepWhole(Operation *access);
  SmallVector<Value> emitOwnPosition(const IndexMap &map, Iteration &iteration);
  void emitInRegisters(Operation *access, ArrayRef<Iteration *> run);
  Run locate(Operation *anchor, int64_t member, Iteration &iteration,
             Value isActive);
  Value emitCanBeWide(Operation *anchor, ArrayRef<Iteration *> run);
  void emitInMemory(Operation *anchor, ArrayRef<Iteration *> run);
  void emitDirectCopy(ArrayRef<Iteration *> run);

  Builder &b;
  ParallelOp loop;
  Value isOwner;
  std::optional<DirectCopy> directCopy;
  DenseMap<Operation *, SmallVector<Operation *>> members;
  DenseMap<Operation *, RunShape> shapes;
  DenseMap<Operation *, std::optional<IndexMap>> maps;
};

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_GPU_BATCHACCESSES_H
