//===- OnKernels.cpp - A pipeline for Tile's kernels alone ----------------===//

#include "Tile/Conversion/Passes.h"
#include "Tile/Target/Kernels.h"

namespace mlir::tile {
#define GEN_PASS_DEF_ONKERNELSPASS
#include "Tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {
struct OnKernelsPass : tile::impl::OnKernelsPassBase<OnKernelsPass> {
  using Base::Base;
  explicit OnKernelsPass(OpPassManager built) : pipeline(std::move(built)) {
    std::string text;
    llvm::raw_string_ostream stream(text);
    llvm::interleave(
        pipeline.getPasses(), stream,
        [&](Pass &pass) { pass.printAsTextualPipeline(stream); }, ",");
    passes = text;
  }

  LogicalResult initializeOptions(
      StringRef options,
      function_ref<LogicalResult(const Twine &)> complain) override {
    return failure(failed(Base::initializeOptions(options, complain)) ||
                   failed(parsePassPipeline(passes, pipeline)));
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    pipeline.getDependentDialects(registry);
  }

  void runOnOperation() override {
    if (isOwn(getOperation()) && failed(runPipeline(pipeline, getOperation())))
      signalPassFailure();
  }

  OpPassManager pipeline{gpu::GPUModuleOp::getOperationName()};
};
} // namespace

std::unique_ptr<Pass> tile::createOnKernelsPass(OpPassManager pipeline) {
  return std::make_unique<OnKernelsPass>(std::move(pipeline));
}
