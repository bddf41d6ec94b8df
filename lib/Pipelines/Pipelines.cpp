//===- Pipelines.cpp - From source to kernels, in stages ------------------===//

#include "Tile/Pipelines/Pipelines.h"

#include "Tile/Conversion/Passes.h"
#include "Tile/Dialect/Tile.h"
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
  pm.addPass(createClampFloat8Pass());
  pm.addPass(createSpecializePass(
      {options.target, llvm::to_vector(options.settings)}));
  // This makes loop bounds constants, which slices are proved aligned with.
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createCSEPass());
  pm.addPass(createSplitThreadsPass());
  pm.addPass(createFoldViewsPass());
  pm.addPass(createExpandShorthandsPass());
  pm.addPass(createSplitGridPass());
  pm.addPass(createAnnotateArgumentsPass());
}

static void decide(OpPassManager &pm, const PipelineOptions &options) {
  bool tma = options.allows(Optimization::Tma);
  bool reuse = options.allows(Optimization::ReuseShared);
  pm.addPass(createExpandScansPass());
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
  if (options.allows(Optimization::PeelLoops))
    pm.addPass(createPeelLoopsPass());
  pm.addPass(createRasterizePass());
}

static void addStage(OpPassManager &pm, const PipelineOptions &options,
                     Stage stage) {
  auto onKernels = [&](std::unique_ptr<Pass> pass) {
    pm.addNestedPass<gpu::GPUModuleOp>(std::move(pass));
  };
  switch (stage) {
  case Stage::Source:
    return prepareSource(pm, options);
  case Stage::Tile:
    return decide(pm, options);
  case Stage::Gpu:
    pm.addPass(createExpandMathPass());
    pm.addPass(createExpandCopiesPass());
    pm.addPass(createOutlineKernelsPass());
    return onKernels(createTileToGPUPass());
  // The module may name its own chip, so each vendor's passes are there.
  case Stage::Vendor:
    onKernels(createTileToNVGPUPass());
    onKernels(createTileToAMDGPUPass());
    return onKernels(createCSEPass());
  case Stage::Instructions:
    onKernels(createConvertNVGPUToNVVMPass());
    onKernels(createSCFToControlFlowPass());
    onKernels(createTileToNVVMPass());
    return onKernels(createTileToROCDLPass());
  case Stage::Llvm:
    onKernels(createTileToInlinePTXPass());
    onKernels(createConvertNVVMToLLVMPass());
    return onKernels(createTileToAMDGCNPass());
  }
}

void tile::buildTilePipeline(OpPassManager &pm, const PipelineOptions &options,
                             Stage first, Stage last) {
  for (Stage stage :
       llvm::enum_seq_inclusive(Stage::Source, Stage::Llvm,
                                llvm::force_iteration_on_noniterable_enum))
    if (first <= stage && stage <= last)
      addStage(pm, options, stage);
}

FailureOr<Stage> tile::findNextStage(ModuleOp module,
                                     const PipelineOptions &options) {
  if (!module.walk([](LaunchKernelOp) { return WalkResult::interrupt(); })
           .wasInterrupted())
    return Stage::Source;
  Location loc = module.getLoc();
  if (!options.settings.empty() || !options.disabled.empty())
    return emitError(
        loc,
        "the input is lowered already, so --set and --disable come too late");
  if (!options.target.empty() && !findChip(options.target))
    return emitError(loc, describeUnknownChip(options.target));
  if (!options.target.empty() && findChip(options.target) != &getChip(module))
    return emitError(loc) << "the input is lowered already, for "
                          << getChip(module).name;
  auto refuse = [](gpu::GPUFuncOp kernel) -> WalkResult {
    return kernel.emitOpError("is only partly lowered; give source, or run "
                              "--tile-pipeline at least until nvvm or rocdl");
  };
  if (module.walk(refuse).wasInterrupted())
    return failure();
  return Stage::Llvm;
}

void tile::buildReferencePipeline(OpPassManager &pm, bool observe) {
  pm.addPass(createExpandMathPass({/*approximate=*/false}));
  pm.addPass(createExpandCopiesPass());
  pm.addPass(createTileToLoopsPass({observe}));
}

void tile::buildHostPipeline(OpPassManager &pm) {
  pm.addPass(memref::createExpandStridedMetadataPass());
  pm.addPass(createLowerAffinePass());
  pm.addPass(createAddEntryPointsPass());
  pm.addPass(createTileToLLVMPass());
}

namespace {
constexpr std::array<llvm::cl::OptionEnumValue, 8> kStages = {{
    clEnumValN(Stage::Source, "source", "Specialised source"),
    clEnumValN(Stage::Tile, "tile", "Tile ops, with every decision made"),
    clEnumValN(Stage::Gpu, "gpu", "Kernels, distributed to threads"),
    clEnumValN(Stage::Vendor, "nvgpu", "Kernels in the vendor's dialects"),
    clEnumValN(Stage::Vendor, "amdgpu", "The same stage"),
    clEnumValN(Stage::Instructions, "nvvm", "An op for every instruction"),
    clEnumValN(Stage::Instructions, "rocdl", "The same stage"),
    clEnumValN(Stage::Llvm, "llvm", "Kernels as LLVM's back end takes them"),
}};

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
  Option<Stage> first{*this, "from", llvm::cl::desc("The first stage"),
                      llvm::cl::init(Stage::Source), getValues(kStages)};
  Option<Stage> last{*this, "until", llvm::cl::desc("The last stage"),
                     llvm::cl::init(Stage::Llvm), getValues(kStages)};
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
        buildTilePipeline(pm, options, flags.first, flags.last);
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
