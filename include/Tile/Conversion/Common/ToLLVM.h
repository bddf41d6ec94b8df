//===- ToLLVM.h - The last step, for host and device alike ------*- C++ -*-===//

#ifndef TILE_CONVERSION_COMMON_TOLLVM_H
#define TILE_CONVERSION_COMMON_TOLLVM_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Transforms/DialectConversion.h"

namespace mlir::tile {

/// Lowers what `root` holds with `patterns` and those of the scalar, memref and
/// vector dialects. Fails if any op is left, or a cast between the two worlds.
LogicalResult lowerToLLVM(Operation *root, LLVMTypeConverter &converter,
                          RewritePatternSet patterns, ConversionTarget &target);

/// Upstream's atomics order all other accesses, across the whole system. This
/// makes them order nothing, within LLVM's `scope` of one GPU.
void relaxAtomics(Operation *root, StringRef scope);

/// A CPU traps on an integer division by zero, or one that overflows. If `op`
/// could be one, it then divides by 1, and `report` gets the i1 that says so.
void guardDivision(Operation *op, function_ref<void(Value)> report);

} // namespace mlir::tile

#endif // TILE_CONVERSION_COMMON_TOLLVM_H
