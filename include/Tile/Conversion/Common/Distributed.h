//===- Distributed.h - Kernels that await a vendor's ops --------*- C++ -*-===//

#ifndef TILE_CONVERSION_COMMON_DISTRIBUTED_H
#define TILE_CONVERSION_COMMON_DISTRIBUTED_H

#include "Tile/Dialect/Tile.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::tile {

/// If the chip is `vendor`'s, checks that each kernel is as convert-tile-to-gpu
/// leaves it, and runs `convert` on it.
LogicalResult
forEachKernel(gpu::GPUModuleOp module, Vendor vendor,
              function_ref<LogicalResult(gpu::GPUFuncOp)> convert);

} // namespace mlir::tile

#endif // TILE_CONVERSION_COMMON_DISTRIBUTED_H
