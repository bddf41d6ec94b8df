//===- Description.h - Arguments and launches as JSON -----------*- C++ -*-===//

#ifndef TILE_TARGET_DESCRIPTION_H
#define TILE_TARGET_DESCRIPTION_H

#include "Tile/Analysis/Signature.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/JSON.h"

namespace mlir::tile {

/// A JSON string, whatever bytes `text` has.
llvm::json::Value describeText(StringRef text);
llvm::json::Value describeArguments(const Signature &signature);

/// All that a host needs to launch the kernels of a module that the tile
/// pipeline has produced. docs/tools.md gives the format.
FailureOr<std::string> translateToLaunchJson(ModuleOp module);

} // namespace mlir::tile

#endif // TILE_TARGET_DESCRIPTION_H
