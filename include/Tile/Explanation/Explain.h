//===- Explain.h - Watching a compilation -----------------------*- C++ -*-===//

#ifndef TILE_EXPLANATION_EXPLAIN_H
#define TILE_EXPLANATION_EXPLAIN_H

#include "Tile/Explanation/Explanation.h"
#include "Tile/Pipelines/Pipelines.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/SourceMgr.h"

namespace mlir::tile {

struct LocatedRemark {
  /// The text starts with the topic, if there is one.
  static LocatedRemark of(Diagnostic &said);

  Location loc;
  std::string text;
};

/// Compiles `module`, whose source stage has already run and given `remarks`.
/// Files that `sources` lacks are read for their lines.
FailureOr<Explanation> explain(ModuleOp module, const PipelineOptions &options,
                               ArrayRef<LocatedRemark> remarks,
                               llvm::SourceMgr &sources);

} // namespace mlir::tile

#endif // TILE_EXPLANATION_EXPLAIN_H
