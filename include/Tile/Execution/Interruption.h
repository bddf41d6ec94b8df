//===- Interruption.h - Stopping host code that runs for long ---*- C++ -*-===//
//
// The reference, and the host code of a simulation, poll a flag in their loops.
// Their frames hold nothing but memory from `mallocOnHost`, so a poll that
// finds the flag set leaves them all at once.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_EXECUTION_INTERRUPTION_H
#define TILE_EXECUTION_INTERRUPTION_H

#include "mlir/IR/BuiltinOps.h"

#include <atomic>

namespace mlir::tile {

inline constexpr StringLiteral kPollFunction = "tile_poll";

/// Calls kPollFunction in each loop that is not known to be short.
void addPolls(ModuleOp module);
/// What those calls reach.
void poll();

/// Runs such code. False if a poll has found `flag` set, which may be null.
bool runUntil(const std::atomic<bool> *flag, function_ref<void()> code);

} // namespace mlir::tile

#endif // TILE_EXECUTION_INTERRUPTION_H
