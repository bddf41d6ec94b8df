//===- Internals.h - What the dialect tells only our passes -----*- C++ -*-===//

#ifndef TILE_DIALECT_INTERNALS_H
#define TILE_DIALECT_INTERNALS_H

#include "Tile/Dialect/Tile.h"
#include "Tile/Hardware/Chip.h"

namespace mlir::tile {

/// On a launch, or on a kernel that is to declare it: the shared memory that
/// its tiles were placed in.
inline constexpr StringLiteral kSharedBytesAttr = "tile.shared_bytes";
/// On a statement of a pipelined loop: how many trips early it may run.
inline constexpr StringLiteral kLeadAttr = "tile.lead";

/// What reductions and cumulative sums into `array` compute in.
Type getWorkingType(ShapedType array);
/// Whether `ring` is filled by asynchronous copies of threads, and not by TMA.
bool isFilledByThreads(Value ring);

/// The chip that the nearest module around `op` names, or the default.
const Chip &getChip(Operation *op);

} // namespace mlir::tile

#endif // TILE_DIALECT_INTERNALS_H
