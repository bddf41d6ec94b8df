//===- TileToLoops.cpp - Serial loops that define the language ------------===//

#include "Serializer.h"
#include "Tile/Conversion/Passes.h"
#include "Tile/Transforms/Utils/AsyncCopies.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILETOLOOPSPASS
#include "Tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {
struct TileToLoopsPass : tile::impl::TileToLoopsPassBase<TileToLoopsPass> {
  using Base::Base;

  void runOnOperation() override {
    auto serialize = [&](LaunchOp launch) -> LogicalResult {
      if (launch.getManual())
        return launch.emitOpError(
            "is manual, so the reference cannot run it; use the simulator, and "
            "compare with a plain program, by tile-run's --twin or the "
            "autotuner's ref_prog");
      for (Operation *op : collect<Operation *>(launch)) {
        StringRef pass = isa<CopyOp, FillOp>(op) ? "tile-expand-copies"
                                                 : findExpandingPass(op);
        if (!pass.empty())
          return reportMissingPass(op, pass);
        if (op->hasTrait<Unstable>() || op->hasTrait<Manual>())
          return op->emitOpError("has no serial meaning");
      }
      replaceCumsums(launch);
      finishCopiesAtOnce(launch);
      Serializer(launch, observe).run();
      return success();
    };
    if (failed(forEachLaunch(getOperation(), Progress::Specialized, serialize)))
      signalPassFailure();
  }
};
} // namespace
