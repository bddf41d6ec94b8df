//===- Kernels.h - Compiled kernels, for any chip ---------------*- C++ -*-===//
//
// Each translation, here and in the vendors' headers, takes the module that the
// tile pipeline has produced, and reports its failures as diagnostics.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TARGET_KERNELS_H
#define TILE_TARGET_KERNELS_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/BuiltinOps.h"

#include <string>

namespace mlir::tile {

/// The optimised LLVM IR that the assembly is generated from.
FailureOr<std::string> translateToLLVMIR(ModuleOp module);
/// PTX or AMDGCN.
FailureOr<std::string> translateToAssembly(ModuleOp module);

/// One thread's usage, as the assembler reports it.
struct RegisterUsage {
  int64_t registers = 0;
  /// Spills, arrays that are indexed at run time, and what is printed.
  int64_t localBytes = 0;
};
using RegisterUsages = llvm::StringMap<RegisterUsage>;
/// Fills `usages` by kernel name. NVIDIA kernels are left out without ptxas.
LogicalResult measureRegisters(ModuleOp module, RegisterUsages &usages);

/// Whether `kernels` is Tile's, and not an embedding compiler's.
bool isOwn(gpu::GPUModuleOp kernels);

/// Replaces Tile's kernels by a `gpu.binary`. For NVIDIA it holds a cubin if
/// `mayAssemble` and there is a ptxas, and else PTX for the driver to compile.
LogicalResult serializeKernels(ModuleOp module, bool mayAssemble);
void replaceByBinary(gpu::GPUModuleOp kernels, StringRef image);

/// Lets upstream's `gpu-module-to-binary` compile for `#tile.back_end`.
void registerBackEnd(DialectRegistry &registry);

} // namespace mlir::tile

#endif // TILE_TARGET_KERNELS_H
