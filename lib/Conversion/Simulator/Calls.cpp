//===- Calls.cpp - Emitting calls of the simulator ------------------------===//

#include "Calls.h"

using namespace mlir;
using namespace mlir::tile;

Value SimulatorCalls::widen(OpBuilder &b, Location loc, Operand operand) {
  Type i64 = b.getI64Type();
  if (const auto *number = std::get_if<int64_t>(&operand))
    return LLVM::ConstantOp::create(b, loc, i64, *number);
  Value value = std::get<Value>(operand);
  if (auto pointer = dyn_cast<LLVM::LLVMPointerType>(value.getType()))
    return pointer.getAddressSpace() == 0
               ? value
               : LLVM::PtrToIntOp::create(b, loc, i64, value);
  return value.getType() == i64 ? value
                                : LLVM::SExtOp::create(b, loc, i64, value);
}

Value SimulatorCalls::emit(Operation *op, StringRef function,
                           ArrayRef<Operand> operands, Type result) {
  OpBuilder b(op);
  Location loc = op->getLoc();
  SmallVector<Value> arguments = {
      LLVM::ConstantOp::create(b, loc, b.getI32Type(), std::ssize(sites))};
  sites.push_back(loc);
  for (Operand operand : operands)
    arguments.push_back(widen(b, loc, operand));

  std::string name = "sim." + function.str();
  auto callee = symbols.lookup<LLVM::LLVMFuncOp>(name);
  if (!callee) {
    Type returned = !result ? LLVM::LLVMVoidType::get(b.getContext())
                    : result.isInteger() ? b.getI64Type()
                                         : result;
    auto top = OpBuilder::atBlockBegin(module.getBody());
    callee = LLVM::LLVMFuncOp::create(
        top, loc, name,
        LLVM::LLVMFunctionType::get(
            returned, llvm::to_vector(ValueRange(arguments).getTypes())));
    symbols.insert(callee);
  }
  Value value = LLVM::CallOp::create(b, loc, callee, arguments).getResult();
  return value && value.getType() != result
             ? LLVM::TruncOp::create(b, loc, result, value)
             : value;
}

bool SimulatorCalls::replace(Operation *op, StringRef function,
                             ArrayRef<Operand> operands) {
  if (op->getNumResults() == 0)
    emit(op, function, operands);
  else
    op->getResult(0).replaceAllUsesWith(
        emit(op, function, operands, op->getResultTypes().front()));
  return true;
}

Value SimulatorCalls::allocate(Operation *op, Type element, int64_t count) {
  auto b =
      OpBuilder::atBlockBegin(&op->getParentOfType<LLVM::LLVMFuncOp>().front());
  return LLVM::AllocaOp::create(b, op->getLoc(),
                                LLVM::LLVMPointerType::get(b.getContext()),
                                element, widen(b, op->getLoc(), count));
}

Value SimulatorCalls::getElementAddress(OpBuilder &b, Value array,
                                        int64_t index) {
  return LLVM::GEPOp::create(
      b, array.getLoc(), array.getType(),
      array.getDefiningOp<LLVM::AllocaOp>().getElemType(), array,
      ArrayRef<LLVM::GEPArg>{static_cast<int32_t>(index)});
}

Value SimulatorCalls::spill(Operation *op, Type element, ValueRange values) {
  Value array = allocate(op, element, std::ssize(values));
  OpBuilder b(op);
  for (auto [index, value] : llvm::enumerate(values))
    if (value)
      LLVM::StoreOp::create(b, op->getLoc(), value,
                            getElementAddress(b, array, index));
  return array;
}
