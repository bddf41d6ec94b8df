//===- Scalars.h - What can be proved about an index ------------*- C++ -*-===//

#ifndef TILE_ANALYSIS_SCALARS_H
#define TILE_ANALYSIS_SCALARS_H

#include "mlir/IR/BuiltinAttributeInterfaces.h"
#include "mlir/IR/Value.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

#include <optional>

namespace mlir::tile {

/// The `scf.for` or pipelined loop whose counter `value` is, if any.
LoopLikeOpInterface getCountedLoop(Value value);

/// The largest power of two, up to `limit`, that provably divides `value`.
/// `multiple`, if given, is taken to be a multiple of `limit`.
int64_t getDivisor(Value value, int64_t limit, Value multiple = {});

/// Whether `value` is provably not negative, taking it that nothing overflows.
bool isNonNegative(Value value);

/// Whether `value` provably lies in [0, `limit`).
bool isBelow(Value value, int64_t limit);

/// How much `value` grows when the loop variable `variable` grows by one, if
/// that is a constant within each aligned run of `length` of its values.
std::optional<int64_t> getSlope(Value value, BlockArgument variable,
                                int64_t length);

/// Whether a pad value, which may be absent, has no bit set.
bool isZeroBits(TypedAttr pad);

/// What kernels may take a tensor's address and rows to be multiples of, in
/// bytes. Above the element's size, it also means that rows are dense.
int64_t getAlignment(Value tensor);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_SCALARS_H
