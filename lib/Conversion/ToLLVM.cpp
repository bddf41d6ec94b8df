//===- ToLLVM.cpp - The last step, for host and device alike --------------===//

#include "ToLLVM.h"

#include "Tile/Transforms/Prerequisites.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

LogicalResult tile::lowerToLLVM(Operation *root, LLVMTypeConverter &converter,
                                RewritePatternSet patterns,
                                ConversionTarget &target) {
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  populateFuncToLLVMConversionPatterns(converter, patterns);
  populateMathToLLVMConversionPatterns(converter, patterns);
  populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns);
  populateVectorToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);
  target.addLegalDialect<LLVM::LLVMDialect>();
  target.addLegalOp<UnrealizedConversionCastOp>();
  target.addLegalOp(root->getName());
  if (failed(applyFullConversion(root, target, std::move(patterns))))
    return failure();

  SmallVector<UnrealizedConversionCastOp> left;
  reconcileUnrealizedCasts(collect<UnrealizedConversionCastOp>(root), &left);
  if (!left.empty())
    return left.front().emitOpError("is left after lowering to LLVM");
  return success();
}
