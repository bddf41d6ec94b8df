//===- LLVMModule.h - From the LLVM dialect to LLVM IR ----------*- C++ -*-===//

#ifndef TILE_TARGET_LLVMMODULE_H
#define TILE_TARGET_LLVMMODULE_H

#include "mlir/IR/Operation.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"

namespace mlir::tile {

/// Translates a module or `gpu.module` for `machine`. Null after a diagnostic.
std::unique_ptr<llvm::Module> translateFor(llvm::TargetMachine &machine,
                                           Operation *module,
                                           llvm::LLVMContext &context);

/// Runs -O2, between `firstPasses` and `lastPasses` as `opt` spells them.
void optimizeFor(llvm::TargetMachine &machine, llvm::Module &module,
                 const llvm::PipelineTuningOptions &tuning,
                 StringRef firstPasses = {}, StringRef lastPasses = {});

/// Assembly, or an object file.
std::string emitFile(llvm::TargetMachine &machine, llvm::Module &module,
                     llvm::CodeGenFileType type);

/// Registers this machine's back end with LLVM, once.
void initializeHostTarget();

} // namespace mlir::tile

#endif // TILE_TARGET_LLVMMODULE_H
