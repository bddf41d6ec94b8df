//===- Bufferize.cpp - From tensors to what an entry point takes ----------===//

#include "Tile/Conversion/Passes.h"
#include "mlir/Dialect/Arith/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/FuncBufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotModuleBufferize.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Linalg/Transforms/SubsetInsertionOpInterfaceImpl.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Tensor/Transforms/BufferizableOpInterfaceImpl.h"

namespace mlir::tile {
#define GEN_PASS_DEF_BUFFERIZEPASS
#include "Tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::bufferization;

/// Upstream would otherwise compute in the caller's inputs.
static void protectArguments(func::FuncOp function) {
  StringRef name = BufferizationDialect::kWritableAttrName;
  for (BlockArgument argument : function.getArguments())
    if (isa<TensorType>(argument.getType()) &&
        !function.getArgAttr(argument.getArgNumber(), name))
      function.setArgAttr(argument.getArgNumber(), name,
                          BoolAttr::get(function.getContext(), false));
}

namespace {
struct BufferizePass : tile::impl::BufferizePassBase<BufferizePass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<BufferizationDialect, memref::MemRefDialect>();
    arith::registerBufferizableOpInterfaceExternalModels(registry);
    func_ext::registerBufferizableOpInterfaceExternalModels(registry);
    linalg::registerBufferizableOpInterfaceExternalModels(registry);
    linalg::registerSubsetOpInterfaceExternalModels(registry);
    scf::registerBufferizableOpInterfaceExternalModels(registry);
    tensor::registerBufferizableOpInterfaceExternalModels(registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    DenseSet<Operation *> returningTensors;
    for (auto function : module.getOps<func::FuncOp>()) {
      if (function.isPublic() && !function.isExternal())
        protectArguments(function);
      if (llvm::any_of(function.getResultTypes(), llvm::IsaPred<TensorType>))
        returningTensors.insert(function);
    }
    OneShotBufferizationOptions options;
    options.bufferizeFunctionBoundaries = true;
    options.setFunctionBoundaryTypeConversion(
        LayoutMapOption::IdentityLayoutMap);
    BufferizationState state;
    BufferResultsToOutParamsOpts results;
    results.modifyPublicFunctions = true;
    results.filterFn = [&](func::FuncOp *function) {
      return returningTensors.contains(*function);
    };
    if (failed(runOneShotModuleBufferize(module, options, state)) ||
        failed(promoteBufferResultsToOutParams(module, results)))
      signalPassFailure();
  }
};
} // namespace
