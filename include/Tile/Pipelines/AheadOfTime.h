//===- AheadOfTime.h - Object files and their headers -----------*- C++ -*-===//
//
// Both translations export every public function that launches a kernel. They
// leave the module as it is, and report failures as diagnostics.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PIPELINES_AHEADOFTIME_H
#define TILE_PIPELINES_AHEADOFTIME_H

#include "Tile/Pipelines/Pipelines.h"

namespace mlir::tile {

/// Compiles once for each of `targets`, which name different chips. Unless the
/// module is lowered already, each also gets a variant that assumes no
/// alignment. The file needs libTileRuntime.
FailureOr<std::string> translateToObject(ModuleOp module,
                                         ArrayRef<PipelineOptions> targets);

/// A C header for the object file, whatever its targets.
FailureOr<std::string> translateToHeader(ModuleOp module,
                                         const PipelineOptions &options);

} // namespace mlir::tile

#endif // TILE_PIPELINES_AHEADOFTIME_H
