//===- Lowerings.h - The parts of convert-tile-to-amdgpu --------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_AMD_LOWERINGS_H
#define TILE_LIB_CONVERSION_AMD_LOWERINGS_H

#include "Tile/Dialect/Builder.h"
#include "Tile/Hardware/Chip.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::tile {

/// The thread's lane in its wave, as an i32.
Value emitLane(Builder &b);
/// The i32 `word` of the lane whose number differs in one `bit`.
Value emitLaneExchange(Builder &b, Value word, int64_t bit);
LogicalResult lowerWarpOps(gpu::GPUFuncOp kernel);

void emitMatrixInstructions(GemmOp gemm);

/// Takes the branches out of loads of tensors, and lowers asynchronous copies.
void lowerLoads(gpu::GPUFuncOp kernel);

/// Turns printing and assertions into records in the kernel's log.
LogicalResult lowerReports(gpu::GPUFuncOp kernel);

/// The types of a kernel, as convert-tile-to-rocdl will convert them.
class AmdTypeConverter : public LLVMTypeConverter {
public:
  explicit AmdTypeConverter(MLIRContext *context);
};

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_AMD_LOWERINGS_H
