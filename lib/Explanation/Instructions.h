//===- Instructions.h - What each line has become ---------------*- C++ -*-===//

#ifndef TILE_LIB_EXPLANATION_INSTRUCTIONS_H
#define TILE_LIB_EXPLANATION_INSTRUCTIONS_H

#include "Listing.h"
#include "Tile/Dialect/Tile.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::tile {

/// One thread's part in an instruction that reaches memory.
struct MemoryAccess {
  static std::optional<MemoryAccess> match(Operation *op);

  /// Such as "load" or "ldmatrix".
  StringRef name;
  bool isShared;
  bool isWrite;
  int64_t bytes;
  /// For shared memory: the offset from an aligned base, in `unit` bytes.
  Value index;
  int64_t unit;
  /// How many of the first lanes supply addresses.
  int64_t lanes = INT64_MAX;
};

/// Says why accesses to tensors are narrow. Copies must have been expanded.
void noteNarrowAccesses(LaunchOp launch, Listing &listing);
/// Names the instructions that move data or wait, after the vendor stage.
void noteInstructions(gpu::GPUFuncOp kernel, Listing &listing);

} // namespace mlir::tile

#endif // TILE_LIB_EXPLANATION_INSTRUCTIONS_H
