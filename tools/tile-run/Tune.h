//===- Tune.h - tile-run --tune ---------------------------------*- C++ -*-===//

#ifndef TILE_TOOLS_TILE_RUN_TUNE_H
#define TILE_TOOLS_TILE_RUN_TUNE_H

#include "Flags.h"

namespace mlir::tile {

/// The only argument of a tile-run that is another's worker.
inline constexpr StringLiteral kWorkerFlag = "--serve-tuner";

/// Searches, prints the table, and gives the options of the best candidate.
llvm::Expected<PipelineOptions> tuneByFlags(Flags &flags,
                                            llvm::MemoryBufferRef source);

} // namespace mlir::tile

#endif // TILE_TOOLS_TILE_RUN_TUNE_H
