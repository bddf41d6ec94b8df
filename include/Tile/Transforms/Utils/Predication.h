//===- Predication.h - Threads that pass an op together ---------*- C++ -*-===//
//
// Some ops need every thread of a group, a warp or the block. Where threads
// disagree on a branch or a loop round such an op, the group goes through it if
// any of them would, and the other ops in it get the condition as a predicate:
//
//   if (c) { A  op  B }    becomes    if (any(c)) { if (c) A  op  if (c) B }
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TRANSFORMS_UTILS_PREDICATION_H
#define TILE_TRANSFORMS_UTILS_PREDICATION_H

#include "Tile/Analysis/Uniformity.h"
#include "Tile/Dialect/Builder.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/BitVector.h"

#include <optional>

namespace mlir::tile {

/// The threads for which `condition` holds in `threadCode`, if it depends on
/// their numbers alone.
std::optional<llvm::BitVector> findSelectedThreads(Operation *threadCode,
                                                   Value condition);
/// The first of `threads`, and the first one after that which is not among
/// them.
std::pair<int64_t, int64_t> getFirstRange(const llvm::BitVector &threads);

/// Puts `ops`, which are neighbours, under `condition`. Where it is false,
/// their results are zero.
scf::IfOp guard(ArrayRef<Operation *> ops, Value condition);

/// Afterwards the whole block reaches each barrier, and each tile op that stood
/// under conditions on the thread's number alone.
void convergeTileOps(Operation *threadCode);
/// Afterwards a whole warp, or a whole block, reaches each warp op.
void convergeWarpOps(ThreadsOp threads, Uniformity group);

/// Replaces each `tile.count_threads` by a reduction.
void expandCounts(Operation *threadCode);

/// Moves the body and the uses of `loop` to an `scf.while`, which carries the
/// counter first. The caller erases `loop`.
scf::WhileOp moveToWhile(scf::ForOp loop);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_UTILS_PREDICATION_H
