//===- BackEnd.h - LLVM's part in compiling kernels -------------*- C++ -*-===//

#ifndef TILE_LIB_TARGET_BACKEND_H
#define TILE_LIB_TARGET_BACKEND_H

#include "Tile/Hardware/Chip.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace mlir::tile {

/// What a vendor's LLVM back end needs.
struct BackEnd {
  StringRef triple;
  /// Passes of LLVM for before and after its usual pipeline.
  StringRef firstPasses;
  StringRef lastPasses;
  void (*beforeOptimizing)(llvm::Module &);
  void (*afterOptimizing)(llvm::Module &);
};

/// Each registers its back end with LLVM.
const BackEnd &getNvptx();
const BackEnd &getAmdgcn();

/// Compiles the kernels, whose chip must be `vendor`'s, to a file of `type`, or
/// without a type to LLVM IR.
FailureOr<std::string> compile(ModuleOp module, Vendor vendor,
                               std::optional<llvm::CodeGenFileType> type);

/// Links one AMD object file into a shared object.
FailureOr<std::string> linkCodeObject(Location loc, StringRef object);

/// `translateToCubin`, with all that ptxas has printed.
FailureOr<std::string> runPtxas(ModuleOp module, std::string &report);

} // namespace mlir::tile

#endif // TILE_LIB_TARGET_BACKEND_H
