//===- Prerequisites.h - Running a pass on the launches ---------*- C++ -*-===//

#ifndef TILE_TRANSFORMS_UTILS_PREREQUISITES_H
#define TILE_TRANSFORMS_UTILS_PREREQUISITES_H

#include "Tile/Dialect/Internals.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::tile {

/// How far a kernel has been lowered. Each level includes those before it.
enum class Progress : uint8_t {
  /// Specialised, but it may hold `tile.simt`, views of local arrays, and local
  /// arrays of the host.
  Simt,
  Specialized,
  LaidOut,
  Allocated,
  Awaited
};

/// False only for a tile, or a ring of tiles, that has no layout.
bool hasLayout(Type type);

/// The pass of the source stage that should have replaced `op`, or nothing.
StringRef findExpandingPass(Operation *op);

LogicalResult reportMissingPass(Operation *op, StringRef pass);

/// Reports, and names the missing pass, unless `kernel` has come that far.
LogicalResult requireProgress(Operation *kernel, Progress progress);

/// Runs `transform` on every launch, after checking its progress.
LogicalResult forEachLaunch(ModuleOp module, Progress progress,
                            function_ref<LogicalResult(LaunchOp)> transform);
/// The same, but skips manual launches, which their authors schedule.
LogicalResult
forEachAutomaticLaunch(ModuleOp module, Progress progress,
                       function_ref<LogicalResult(LaunchOp)> transform);

/// Names the chip on the module. An empty `target` means the module's own chip,
/// or else the default.
LogicalResult recordTarget(ModuleOp module, StringRef target);

/// Whether there is a launch under `root`, outlined or not.
bool holdsLaunch(Operation *root);
} // namespace mlir::tile

#endif // TILE_TRANSFORMS_UTILS_PREREQUISITES_H
