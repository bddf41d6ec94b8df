//===- LoweredOps.cpp - Ops that outlive the tiles ------------------------===//

#include "Tile/Dialect/Internals.h"
#include "Tile/Runtime/Log.h"
#include "Verifiers.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult LaunchKernelOp::verify() {
  if (getGrid().empty() || getGrid().size() > 3)
    return emitOpError("needs a grid of 1 to 3 dimensions, found ")
           << getGrid().size();
  return verifyCluster(*this, getCluster(), getGrid().size());
}

SmallVector<int64_t> LaunchKernelOp::getClusterShape() {
  SmallVector<int64_t> shape(getCluster().value_or(ArrayRef<int64_t>()));
  shape.resize(3, 1);
  return shape;
}

LogicalResult LaunchKernelOp::verifySymbolUses(SymbolTableCollection &symbols) {
  // Once its module has become a binary, the kernel itself is no symbol.
  StringAttr module = getKernel().getRootReference();
  if (getKernel().getNestedReferences().size() != 1 ||
      !symbols.lookupNearestSymbolFrom(*this, module))
    return emitOpError("needs a kernel of a module or binary, found ")
           << getKernel();
  return success();
}

MemRefType LogOp::getLogType(MLIRContext *context) {
  return MemRefType::get(log::kWords, IntegerType::get(context, 64));
}

LogicalResult LogOp::verify() {
  if (getType() != getLogType(getContext()))
    return emitOpError("must give ") << getLogType(getContext());
  if (!getLog().hasOneUse() ||
      *getLog().user_begin() != (*this)->getNextNode() ||
      !isa<LaunchKernelOp>((*this)->getNextNode()))
    return emitOpError("must stand just before the one launch that takes it");
  return success();
}

LogicalResult WgmmaOp::verify() {
  const MatrixInstruction *instruction = getChip(*this).findMatrixInstruction(
      "wgmma", llvm::to_string(getFactor()), llvm::to_string(getSum()));
  int64_t n = getNAttr().getInt();
  if (!instruction || !instruction->hasWidth(n))
    return emitOpError("has no form of width ")
           << n << " from " << getFactor() << " to " << getSum();

  mlir::Builder b(getContext());
  bool isInRegisters = getA().size() == 4;
  if (!llvm::equal(getA().getTypes(), isInRegisters
                                          ? SmallVector<Type>(4, b.getI32Type())
                                          : SmallVector<Type>{b.getI64Type()}))
    return emitOpError("needs A as one i64 or four i32");
  if ((getTransposeA() && isInRegisters) ||
      ((getTransposeA() || getTransposeB()) && instruction->needsKMajor))
    return emitOpError("can only transpose 16-bit operands in shared memory");

  int64_t count = n * getSum().getIntOrFloatBitWidth() / 64;
  Type each = getSum().isF32() ? getSum() : b.getI32Type();
  auto registers = dyn_cast<LLVM::LLVMStructType>(getType());
  if (!registers ||
      !llvm::equal(registers.getBody(), SmallVector<Type>(count, each)))
    return emitOpError("needs an accumulator of ") << count << " " << each;
  return success();
}
