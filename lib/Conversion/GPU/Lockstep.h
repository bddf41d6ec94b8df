//===- Lockstep.h - A loop's body for a batch of iterations -----*- C++ -*-===//
//
// A thread runs each op for all the iterations of a batch before the next op,
// as the lanes of a vector would. A branch on which they may disagree becomes a
// mask, and an inner loop on whose bounds they agree is unrolled and jammed. So
// their accesses stay wide, wherever those stand.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_CONVERSION_GPU_LOCKSTEP_H
#define TILE_LIB_CONVERSION_GPU_LOCKSTEP_H

#include "BatchAccesses.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/SmallBitVector.h"

namespace mlir::tile {

class Lockstep {
public:
  Lockstep(Builder &b, ParallelOp loop, Value isOwner);

  void emit(Block &block, Batch batch);

private:
  using Iterations = SmallVector<Iteration *>;

  void findDependences(Block &block,
                       const std::optional<llvm::SmallBitVector> &masks);
  int64_t countAlike(Value value, Operation *at);
  Iteration *findTwin(Operation *op, ArrayRef<Iteration *> run,
                      ArrayRef<Iteration *> emitted);
  void emitStatement(Operation *op, Batch batch);
  void emitAlone(Operation *op, Iteration &iteration);
  SmallVector<Value> emitWithResults(Block &block, Batch batch);
  SmallVector<Value> emitIfAnyIsActive(Operation *op, Batch batch,
                                       function_ref<SmallVector<Value>()> body);
  SmallVector<Value> emitMasked(Block &arm, Batch batch,
                                ArrayRef<Value> conditions);
  void emitBranch(scf::IfOp branch, Batch batch);
  void emitLoop(scf::ForOp inner, Batch batch);
  void emitJammed(scf::ForOp inner, Batch batch);

  Builder &b;
  ParallelOp loop;
  FragmentLayout layout;
  Value isOwner;
  BatchAccesses accesses;
  /// For values that iterations can share, the loop's variables that they
  /// depend on. No store comes between the loads of a batch.
  DenseMap<Value, llvm::SmallBitVector> dependences;
  DenseMap<Value, int64_t> alike;
};

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_GPU_LOCKSTEP_H
