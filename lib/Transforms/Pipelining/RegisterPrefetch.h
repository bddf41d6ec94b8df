//===- RegisterPrefetch.h - Prefetching into registers ----------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_PIPELINING_REGISTERPREFETCH_H
#define TILE_LIB_TRANSFORMS_PIPELINING_REGISTERPREFETCH_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// Why `op` is not a parallel loop that only fills tiles from tensors,
/// or nothing.
std::string findLoaderObstacle(Operation *op);

/// Loop fission: moves the loads of such a loop to a new loop just before it,
/// and returns the new loop. The loaded values pass through fragments.
ParallelOp splitOffLoads(ParallelOp loader);

/// The registers that those fragments take, at most.
int64_t countPrefetchRegisters(ParallelOp loader);

/// So many elements of a thread can wait in its registers in any loop.
inline constexpr int64_t kFewElements = 4;
/// If a load of a tensor, directly in a parallel loop, gives each thread few
/// elements, as that of a row's scale does, moves it to a loader before the
/// loop. Null otherwise.
ParallelOp splitOffSmallLoad(LoadOp load);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_PIPELINING_REGISTERPREFETCH_H
