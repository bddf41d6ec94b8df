//===- Digest.h - Which program a search was made for -----------*- C++ -*-===//

#ifndef TILE_PIPELINES_DIGEST_H
#define TILE_PIPELINES_DIGEST_H

#include "Tile/Pipelines/Pipelines.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tile {

/// Hashes of a function that still has its parameters. Tuning files store them,
/// so they are the same on every machine. Locations do not count.
struct Digest {
  static Digest of(func::FuncOp function);

  /// The hash of the function as it is written.
  std::string program;
  /// The hash without what cannot change a tuned kernel: the names of the
  /// arguments, and the defaults and candidates.
  std::string source;
};

/// Refuses a module that has none of `functions`, or a different function under
/// one of their names.
std::unique_ptr<Pass> createCheckTuningPass(ArrayRef<TunedFunction> functions);

} // namespace mlir::tile

#endif // TILE_PIPELINES_DIGEST_H
