//===- tile-translate.cpp - Compile programs to files ---------------------===//

#include "../CompileFlags.h"
#include "Tile/Dialect/Tile.h"
#include "Tile/Pipelines/Source.h"
#include "Tile/Target/Description.h"
#include "Tile/Target/Nvptx.h"
#include "mlir/Tools/mlir-translate/MlirTranslateMain.h"
#include "mlir/Tools/mlir-translate/Translation.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::tile;

/// Runs the pipeline on source. What has been through it already must not
/// silently ignore the flags.
static LogicalResult lower(ModuleOp module, const PipelineOptions &options) {
  auto isLowered = [](LaunchKernelOp) { return WalkResult::interrupt(); };
  if (!module.walk(isLowered).wasInterrupted()) {
    PassManager pm(module.getContext());
    buildTilePipeline(pm, options);
    return pm.run(module);
  }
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
  auto check = [](Operation *op) -> WalkResult {
    if (op->getName().getStringRef() == "gpu.func")
      return op->emitOpError("is only partly lowered; give source, or the "
                             "output of the whole --tile-pipeline");
    return success();
  };
  return failure(module.walk(check).wasInterrupted());
}

static void addTranslation(CompileFlags &flags, StringRef name,
                           StringRef description,
                           FailureOr<std::string> (*translate)(ModuleOp)) {
  auto run = [&flags,
              translate](const std::shared_ptr<llvm::SourceMgr> &sources,
                         raw_ostream &output, MLIRContext *context) {
    DialectRegistry registry;
    registerDialects(registry);
    context->appendDialectRegistry(registry);
    context->disableMultithreading();
    context->printOpOnDiagnostic(false);
    OwningOpRef<ModuleOp> module = parseSource(
        *sources->getMemoryBuffer(sources->getMainFileID()), *context);
    if (!module || failed(lower(*module, flags.get())))
      return failure();
    FailureOr<std::string> result = translate(*module);
    if (succeeded(result))
      output << *result;
    return LogicalResult(result);
  };
  TranslateRegistration registration(name, description, run);
}

int main(int argc, char **argv) {
  static CompileFlags flags;
  addTranslation(flags, "tile-to-ptx", "Compile the kernels to PTX",
                 translateToPtx);
  addTranslation(flags, "tile-to-cubin",
                 "Compile the kernels to a cubin, through ptxas",
                 translateToCubin);
  addTranslation(flags, "tile-to-llvmir", "Compile the kernels to LLVM IR",
                 translateToLLVMIR);
  addTranslation(flags, "tile-to-launch-json",
                 "Describe the arguments and launches", translateToLaunchJson);
  return failed(mlirTranslateMain(argc, argv, "Compiles Tile programs\n"));
}
