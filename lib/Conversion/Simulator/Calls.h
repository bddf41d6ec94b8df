//===- Calls.h - Emitting calls of the simulator ----------------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_SIMULATOR_CALLS_H
#define TILE_LIB_CONVERSION_SIMULATOR_CALLS_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

#include <variant>

namespace mlir::tile {

/// Calls the functions of lib/Simulator/Instructions.h.
class SimulatorCalls {
public:
  /// Integers are widened with their sign, and shared addresses become
  /// integers.
  using Operand = std::variant<Value, int64_t>;

  explicit SimulatorCalls(gpu::GPUModuleOp module)
      : module(module), symbols(module) {}

  /// Emits a call before `op`, whose location becomes the call's site. An
  /// integer `result` is cut down from 64 bits.
  Value emit(Operation *op, StringRef function, ArrayRef<Operand> operands = {},
             Type result = {});

  /// Like `emit`, and gives the op's users the call's result. Always true.
  bool replace(Operation *op, StringRef function, ArrayRef<Operand> operands);

  /// Space for `count` elements in the frame of the kernel that holds `op`.
  static Value allocate(Operation *op, Type element, int64_t count);
  static Value getElementAddress(OpBuilder &b, Value array, int64_t index);
  /// A copy of `values` in such space, made before `op`.
  static Value spill(Operation *op, Type element, ValueRange values);
  static Value widen(OpBuilder &b, Location loc, Operand operand);

  /// The location of each site, by its number.
  ArrayAttr getSites() const {
    return ArrayAttr::get(module->getContext(), sites);
  }

private:
  gpu::GPUModuleOp module;
  SymbolTable symbols;
  SmallVector<Attribute> sites;
};

/// Checks each load and store of shared and global memory, and each use of a
/// register that a wgmma accumulates in.
void instrumentAccesses(LLVM::LLVMFuncOp kernel, SimulatorCalls &calls);

/// How many bytes a load at `address` reads of tensors: none, if a select has
/// chosen a constant.
SimulatorCalls::Operand countTensorBytes(Operation *load, Value address,
                                         int64_t bytes);

/// Emits the calls for an op of `rocdl` and takes over its uses. False if the
/// simulator does not model it.
bool replaceWaveInstruction(Operation *op, SimulatorCalls &calls);

/// Replaces the ops of `nvvm`, `rocdl` and `tile`, and refuses those that it
/// cannot.
LogicalResult replaceInstructions(LLVM::LLVMFuncOp kernel,
                                  SimulatorCalls &calls);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_SIMULATOR_CALLS_H
