//===- RegisterPlan.h - Sharing registers with a producer -------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_PIPELINING_REGISTERPLAN_H
#define TILE_LIB_TRANSFORMS_PIPELINING_REGISTERPLAN_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

struct RegisterPlan {
  void applyTo(RolesOp roles) const;

  int64_t blocksPerSM = 1;
  /// The registers of a consumer thread and of a producer thread. Empty if no
  /// exchange is needed.
  SmallVector<int64_t, 2> registers;
};

/// Fits as many blocks on an SM as possible, when each takes `sharedBytes` and
/// a producer joins the launch's threads. Nothing if not even one fits without
/// spills, and `obstacle` then says why.
std::optional<RegisterPlan> planRegisters(LaunchOp launch, int64_t sharedBytes,
                                          std::string &obstacle);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_PIPELINING_REGISTERPLAN_H
