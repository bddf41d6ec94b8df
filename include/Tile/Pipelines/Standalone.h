//===- Standalone.h - Programs that Tile compiles by itself -----*- C++ -*-===//
//
// A standalone program has no embedding compiler, so it may hold only what Tile
// can lower.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PIPELINES_STANDALONE_H
#define TILE_PIPELINES_STANDALONE_H

#include "Tile/Pipelines/Pipelines.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tile {

LogicalResult runPasses(ModuleOp module,
                        function_ref<void(OpPassManager &)> build);

/// Runs the stages from `first` to `last`. After Stage::Gpu a kernel is
/// thousands of ops and holds no mistake of its author's, so it is verified
/// only at the end.
LogicalResult runStages(ModuleOp module, const PipelineOptions &options,
                        Stage first, Stage last);

/// Runs the linalg pipeline, if the module has such ops.
LogicalResult convertLinalg(ModuleOp module, const PipelineOptions &options);
/// Like convertLinalg, but refuses a function with work left outside kernels.
LogicalResult convertAllLinalg(ModuleOp module, const PipelineOptions &options);

/// The stage at which the pipeline resumes `module`, which is source or has
/// kernels in the LLVM dialect. Reports any other input, and options that come
/// too late.
FailureOr<Stage> findNextStage(ModuleOp module, const PipelineOptions &options);

/// Erases all but Tile's kernels and `functions`.
void keepOnly(ModuleOp module, ArrayRef<func::FuncOp> functions);

/// Tensors may lie in a GPU's memory, so host code may not touch them.
LogicalResult checkHostCode(func::FuncOp function);

} // namespace mlir::tile

#endif // TILE_PIPELINES_STANDALONE_H
