//===- RuntimeCalls.h - Emitting calls of the runtime -----------*- C++ -*-===//

#ifndef TILE_CONVERSION_HOST_RUNTIMECALLS_H
#define TILE_CONVERSION_HOST_RUNTIMECALLS_H

#include "Tile/Dialect/Builder.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::tile {

/// Every parameter and result of the runtime is a pointer or an i64.
class HostBuilder : public Builder {
public:
  using Builder::Builder;

  LLVM::LLVMPointerType getPointerType() {
    return LLVM::LLVMPointerType::get(getContext());
  }

  /// Calls a function of Tile/Runtime/Calls.h, declaring it if need be.
  LLVM::CallOp call(StringRef function, ValueRange arguments, Type result = {});
  /// Zero unless the current call has failed.
  Value getStatus() {
    return call("tileGetStatus", {}, getI64Type()).getResult();
  }

  /// Fails the call unless `condition` holds.
  void require(Value condition, StringRef message);

  /// Adds a global whose name starts with `name`, and gives its address.
  Value global(StringRef name, Type type, Attribute value, bool isConstant);
  /// The address of a null-terminated copy of `bytes`.
  Value text(StringRef bytes);
  /// Space in the frame of the enclosing function.
  Value allocate(Type type, unsigned alignment = 0);
  /// The address of a copy of `values` on the stack, or null for none.
  Value array(ValueRange values);
  Value array(ArrayRef<int64_t> numbers);
  Value offset(Value address, size_t bytes);

  /// A scalar as LLVM holds it, or the address of a tensor's first element.
  Value toLLVM(Value value);
  /// The address of the map, on the stack.
  Value encode(TensorMapOp map);

  /// A memref whose first element is at `data`, from i64 sizes and strides.
  /// Strides that the type fixes take precedence, so a dense type needs none.
  Value describeTensor(MemRefType type, Value data, ValueRange sizes,
                       ValueRange strides);

private:
  ModuleOp getModule();
};

/// Refuses a launch that is not outlined or has an argument that is no scalar,
/// tensor or fresh map, and a workspace that no terminator ends.
LogicalResult checkHostOps(ModuleOp module);
/// Drops unused tensor maps, and the attributes that upstream's translation
/// would warn of, or not know.
void dropLeftovers(ModuleOp module);

} // namespace mlir::tile

#endif // TILE_CONVERSION_HOST_RUNTIMECALLS_H
