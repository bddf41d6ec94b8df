//===- tile-translate.cpp - Compile programs to files ---------------------===//

#include "../CompileFlags.h"

#include "Tile/Pipelines/Source.h"
#include "Tile/Target/Amdgcn.h"
#include "Tile/Target/Description.h"
#include "Tile/Target/Kernels.h"
#include "Tile/Target/Nvptx.h"
#include "mlir/Tools/mlir-translate/MlirTranslateMain.h"
#include "mlir/Tools/mlir-translate/Translation.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::tile;

static LogicalResult lower(ModuleOp module, const PipelineOptions &options) {
  FailureOr<Stage> first = findNextStage(module, options);
  if (failed(first))
    return failure();
  PassManager pm(module.getContext());
  buildTilePipeline(pm, options, *first);
  return pm.run(module);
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
  addTranslation(flags, "tile-to-amdgcn",
                 "Compile the kernels to AMD's assembly", translateToAmdgcn);
  addTranslation(flags, "tile-to-hsaco",
                 "Compile the kernels to an AMD code object", translateToHsaco);
  addTranslation(flags, "tile-to-llvmir", "Compile the kernels to LLVM IR",
                 translateToLLVMIR);
  addTranslation(flags, "tile-to-launch-json",
                 "Describe the arguments and launches", translateToLaunchJson);
  return failed(mlirTranslateMain(argc, argv, "Compiles Tile programs\n"));
}
