//===- Verifiers.h - Checks that several ops and types share ----*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_VERIFIERS_H
#define TILE_LIB_DIALECT_VERIFIERS_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// Checks the rank and the known extents of a tile or a parallel loop.
LogicalResult verifyExtents(function_ref<InFlightDiagnostic()> emitError,
                            ArrayRef<int64_t> extents);

LogicalResult verifySwizzle(function_ref<InFlightDiagnostic()> emitError,
                            int64_t bytes);

/// Reports that `op` needs something that its chip does not have.
LogicalResult reportLack(Operation *op, StringRef what);
LogicalResult verifyAsyncGemms(Operation *op);
LogicalResult verifyHasClusters(Operation *op);

/// Checks that the launch has clusters, with a block `rank` if one is given.
LogicalResult verifyRank(Operation *op, std::optional<int64_t> rank = {});
/// Checks the operands of `notify`, which may both be null.
LogicalResult verifyNotify(Operation *op, Value barriers, Value index);

/// Checks that a layout or a split is for the threads that run `op`.
LogicalResult verifyThreadCount(Operation *op, int64_t threads);

/// Checks that the chip can run `cluster` on a grid of `rank` dimensions.
LogicalResult verifyCluster(Operation *op,
                            std::optional<ArrayRef<int64_t>> cluster,
                            size_t rank);

/// Checks that `along` lists one of the tensor's dimensions for each of the
/// tile's, in rising order.
LogicalResult verifyAlong(Operation *op, ArrayRef<int64_t> along,
                          int64_t tileRank, int64_t tensorRank);

/// The dimensions of `whole` that those of `part` run along: by default, its
/// last ones.
SmallVector<int64_t> getDimsAlong(std::optional<ArrayRef<int64_t>> along,
                                  ShapedType part, ShapedType whole);

/// Checks that the op's result has an operand for each `?`, and never escapes.
LogicalResult verifyNewTile(Operation *op, ValueRange dynamicExtents);

LogicalResult verifyIndices(Operation *op, ShapedType type, ValueRange indices);
LogicalResult verifyPad(Operation *op, TypedAttr pad, ShapedType source);
/// Checks that there is arithmetic on the elements of `type`.
LogicalResult verifyComputable(Operation *op, Type type);
LogicalResult verifyReduction(Operation *op, Combiner combiner, Type type);
/// Checks that atomics can apply `combiner` to elements of `type`.
LogicalResult verifyAtomic(Operation *op, Combiner combiner, ShapedType type);

using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;

inline void addRead(Effects &effects, OpOperand &operand) {
  effects.emplace_back(MemoryEffects::Read::get(), &operand);
}

inline void addWrite(Effects &effects, OpOperand &operand, bool isWhole) {
  effects.emplace_back(MemoryEffects::Write::get(), &operand, /*stage=*/1,
                       isWhole);
}

} // namespace mlir::tile

#endif // TILE_LIB_DIALECT_VERIFIERS_H
