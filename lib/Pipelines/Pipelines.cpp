//===- Pipelines.cpp - From source to kernels, in stages ------------------===//

#include "Tile/Pipelines/Pipelines.h"

#include "Tile/Conversion/Passes.h"
#include "Tile/Transforms/Passes.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/NVGPUToNVVM/NVGPUToNVVM.h"
#include "mlir/Conversion/NVVMToLLVM/NVVMToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Pass/PassOptions.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::tile;

static void prepareSource(OpPassManager &pm, const PipelineOptions &options) {
  pm.addPass(createCheckSourcePass());
  pm.addPass(createSpecializePass(
      {options.target, llvm::to_vector(options.settings)}));
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createCSEPass());
  pm.addPass(createAnnotateArgumentsPass());
}

static void decide(OpPassManager &pm, const PipelineOptions &options) {
  bool tma = options.allows(Optimization::Tma);
  bool reuse = options.allows(Optimization::ReuseShared);
  pm.addPass(createSelectGemmsPass());
  pm.addPass(createInferLayoutsPass());
  pm.addPass(createSelectCopiesPass({tma}));

  pm.addPass(createSchedulePass());
  pm.addPass(createExpandRingsPass());
  if (options.allows(Optimization::Roles))
    pm.addPass(createAssignRolesPass({reuse}));
  pm.addPass(createSkewLoopsPass());
  if (tma && options.allows(Optimization::StageStores))
    pm.addPass(createStageStoresPass({reuse}));

  pm.addPass(createAllocateSharedPass({reuse}));
  pm.addPass(createPlaceWaitsPass());
  pm.addPass(createSynchronizePass());
  pm.addPass(createRasterizePass());
}

void tile::buildTilePipeline(OpPassManager &pm, const PipelineOptions &options,
                             Stage last) {
  prepareSource(pm, options);
  if (last == Stage::Source)
    return;
  decide(pm, options);
  if (last == Stage::Tile)
    return;

  pm.addPass(createExpandCopiesPass());
  pm.addPass(createOutlineKernelsPass());
  OpPassManager &kernels = pm.nest<gpu::GPUModuleOp>();
  kernels.addPass(createTileToGPUPass());
  if (last >= Stage::Nvgpu)
    kernels.addPass(createTileToNVGPUPass());
  kernels.addPass(createCSEPass());
  if (last < Stage::Nvvm)
    return;

  kernels.addPass(createConvertNVGPUToNVVMPass());
  kernels.addPass(createSCFToControlFlowPass());
  kernels.addPass(createTileToNVVMPass());
  kernels.addPass(createConvertNVVMToLLVMPass());
}

void tile::buildReferencePipeline(OpPassManager &pm, StringRef observer) {
  pm.addPass(createExpandCopiesPass());
  pm.addPass(createTileToLoopsPass({observer.str()}));
}

void tile::buildHostPipeline(OpPassManager &pm) {
  pm.addPass(memref::createExpandStridedMetadataPass());
  pm.addPass(createLowerAffinePass());
  pm.addPass(createAddEntryPointsPass());
  pm.addPass(createSCFToControlFlowPass());
  pm.addPass(createTileToLLVMPass());
}

namespace {
/// A list option of a pass does not hand a table of values on to its parser.
struct OptimizationParser : llvm::cl::parser<std::string> {
  using parser::parser;

  bool parse(llvm::cl::Option &option, StringRef, StringRef text,
             std::string &name) {
    name = text;
    Optimization ignored{};
    llvm::Error error = parseChoice("disable", text, kOptimizations, ignored);
    return error && option.error(toString(std::move(error)));
  }
};

struct SourceFlags : PassPipelineOptions<SourceFlags> {
  ListOption<std::string> settings{*this, "set",
                                   llvm::cl::desc("Parameters, as name=value")};
};

struct TileFlags : PassPipelineOptions<TileFlags> {
  Option<std::string> target{*this, "target",
                             llvm::cl::desc("The chip to compile for")};
  ListOption<std::string> settings{*this, "set",
                                   llvm::cl::desc("Parameters, as name=value")};
  ListOption<std::string, OptimizationParser> disabled{
      *this, "disable", llvm::cl::desc("Optimisations to leave out")};
  Option<Stage> last{
      *this, "until", llvm::cl::desc("The last stage"),
      llvm::cl::init(Stage::Nvvm),
      llvm::cl::values(
          clEnumValN(Stage::Source, "source", "Specialised source"),
          clEnumValN(Stage::Tile, "tile", "Tile ops, with every decision made"),
          clEnumValN(Stage::Gpu, "gpu", "Kernels, distributed to threads"),
          clEnumValN(Stage::Nvgpu, "nvgpu", "Kernels in nvgpu and nvvm"),
          clEnumValN(Stage::Nvvm, "nvvm", "Kernels in llvm and nvvm"))};
};
} // namespace

void tile::registerPassesAndPipelines() {
  registerTileTransformsPasses();
  registerTileConversionPasses();
  registerTransformsPasses();
  registerPass([] { return createConvertNVGPUToNVVMPass(); });
  registerPass([] { return createConvertNVVMToLLVMPass(); });
  registerPass([] { return createSCFToControlFlowPass(); });

  PassPipelineRegistration<TileFlags>(
      "tile-pipeline",
      "Lower source programs to kernels that tile-translate takes",
      [](OpPassManager &pm, const TileFlags &flags) {
        PipelineOptions options{
            flags.target, {flags.settings.begin(), flags.settings.end()}, {}};
        for (const std::string &name : flags.disabled)
          llvm::cantFail(parseChoice("disable", name, kOptimizations,
                                     options.disabled.emplace_back()));
        buildTilePipeline(pm, options, flags.last);
      });
  PassPipelineRegistration<SourceFlags>(
      "tile-reference-pipeline",
      "Lower source programs to the serial loops that define them",
      [](OpPassManager &pm, const SourceFlags &flags) {
        prepareSource(pm,
                      {"", {flags.settings.begin(), flags.settings.end()}, {}});
        buildReferencePipeline(pm);
      });
}
