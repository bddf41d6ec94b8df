//===- Registers.h - A thread's own part of a fragment ----------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_GPU_REGISTERS_H
#define TILE_LIB_CONVERSION_GPU_REGISTERS_H

#include "Elements.h"

namespace mlir::tile {

/// Emits a load or a store that `isInOwnRegisters`, and gives what it loads.
/// `least` holds each bound index, relative to the thread's first element.
Value emitRegisterAccess(Builder &b, const Run &run, ValueRange stored = {});

/// The same, for the register that holds the element at `position`, in i32.
Value emitRegisterAccess(Builder &b, Value fragment, ValueRange position,
                         ValueRange stored);

/// Replaces `reduce` by arithmetic on registers, and shuffles.
void lowerWarpReduce(WarpReduceOp reduce);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_GPU_REGISTERS_H
