//===- Standalone.h - Programs that Tile compiles by itself -----*- C++ -*-===//
//
// With no compiler around them, they must have only what Tile can lower.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PIPELINES_STANDALONE_H
#define TILE_PIPELINES_STANDALONE_H

#include "Tile/Pipelines/Pipelines.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tile {

LogicalResult runPasses(ModuleOp module,
                        function_ref<void(OpPassManager &)> build);

/// Runs those stages. Once a kernel is many thousands of ops, which no longer
/// hold any mistake of its author's, it is verified only at the end.
LogicalResult runStages(ModuleOp module, const PipelineOptions &options,
                        Stage first, Stage last);

/// Runs the linalg pipeline, if the module has such ops.
LogicalResult convertLinalg(ModuleOp module, const PipelineOptions &options);
/// The same, but it refuses a function whose work is not then all in kernels.
LogicalResult convertAllLinalg(ModuleOp module, const PipelineOptions &options);

/// Where the pipeline takes up an input, which is source or has kernels in the
/// LLVM dialect. It reports any other, and options that come too late for it.
FailureOr<Stage> findNextStage(ModuleOp module, const PipelineOptions &options);

/// Erases all but Tile's kernels and those functions.
void keepOnly(ModuleOp module, ArrayRef<func::FuncOp> functions);

/// Tensors may lie in a GPU's memory, so host code may not touch them.
LogicalResult checkHostCode(func::FuncOp function);

} // namespace mlir::tile

#endif // TILE_PIPELINES_STANDALONE_H
