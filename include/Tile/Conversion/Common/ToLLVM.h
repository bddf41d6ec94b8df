//===- ToLLVM.h - The last step, for host and device alike ------*- C++ -*-===//

#ifndef TILE_CONVERSION_COMMON_TOLLVM_H
#define TILE_CONVERSION_COMMON_TOLLVM_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Transforms/DialectConversion.h"

namespace mlir::tile {

/// Lowers what `root` holds with `patterns` and those of the scalar, memref and
/// vector dialects. Fails if any op or unrealized cast is left.
LogicalResult lowerToLLVM(Operation *root, LLVMTypeConverter &converter,
                          RewritePatternSet patterns, ConversionTarget &target);

/// Upstream's atomics order all other accesses, across the whole system. This
/// makes them relaxed, with `scope`, which is LLVM's name for device scope.
void relaxAtomics(Operation *root, StringRef scope);

/// A CPU traps on an integer division by zero, or one that overflows. In those
/// cases `op` is made to divide by 1, and `report` gets the i1 that says so.
void guardDivision(Operation *op, function_ref<void(Value)> report);

} // namespace mlir::tile

#endif // TILE_CONVERSION_COMMON_TOLLVM_H
