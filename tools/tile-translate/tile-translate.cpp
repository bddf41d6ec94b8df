//===- tile-translate.cpp - Compile programs to files ---------------------===//

#include "../CompileFlags.h"

#include "Tile/Pipelines/AheadOfTime.h"
#include "Tile/Pipelines/Source.h"
#include "Tile/Pipelines/Standalone.h"
#include "Tile/Target/Amdgcn.h"
#include "Tile/Target/Description.h"
#include "Tile/Target/Kernels.h"
#include "Tile/Target/Nvptx.h"
#include "mlir/Tools/mlir-translate/MlirTranslateMain.h"
#include "mlir/Tools/mlir-translate/Translation.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::tile;

using Translator = std::function<FailureOr<std::string>(ModuleOp)>;

static void addTranslation(StringRef name, StringRef description,
                           Translator translate) {
  auto run = [translate = std::move(translate)](
                 const std::shared_ptr<llvm::SourceMgr> &sources,
                 raw_ostream &output, MLIRContext *context) {
    DialectRegistry registry;
    registerDialects(registry);
    context->appendDialectRegistry(registry);
    context->disableMultithreading();
    context->printOpOnDiagnostic(false);
    OwningOpRef<ModuleOp> module = parseSource(
        *sources->getMemoryBuffer(sources->getMainFileID()), *context);
    if (!module)
      return failure();
    FailureOr<std::string> result = translate(*module);
    if (succeeded(result))
      output << *result;
    return LogicalResult(result);
  };
  TranslateRegistration registration(name, description, run);
}

static LogicalResult lower(ModuleOp module, const PipelineOptions &options) {
  if (failed(convertLinalg(module, options)))
    return failure();
  FailureOr<Stage> first = findNextStage(module, options);
  if (failed(first))
    return failure();
  return runStages(module, options, *first, Stage::Llvm);
}

int main(int argc, char **argv) {
  static CompileFlags flags;
  auto lowered = [](FailureOr<std::string> (*translate)(ModuleOp)) {
    return [translate](ModuleOp module) -> FailureOr<std::string> {
      if (failed(lower(module, flags.get())))
        return failure();
      return translate(module);
    };
  };
  addTranslation("tile-to-ptx", "Compile the kernels to PTX",
                 lowered(translateToPtx));
  addTranslation("tile-to-cubin",
                 "Compile the kernels to a cubin, through ptxas",
                 lowered(translateToCubin));
  addTranslation("tile-to-amdgcn", "Compile the kernels to AMD's assembly",
                 lowered(translateToAmdgcn));
  addTranslation("tile-to-hsaco", "Compile the kernels to an AMD code object",
                 lowered(translateToHsaco));
  addTranslation("tile-to-llvmir", "Compile the kernels to LLVM IR",
                 lowered(translateToLLVMIR));
  addTranslation("tile-to-launch-json", "Describe the arguments and launches",
                 lowered(translateToLaunchJson));
  addTranslation("tile-to-object",
                 "Compile host code and kernels to an object file",
                 [](ModuleOp module) {
                   return translateToObject(module, flags.getEach());
                 });
  addTranslation("tile-to-header", "Write a C header for that object file",
                 [](ModuleOp module) {
                   return translateToHeader(module, flags.getEach().front());
                 });
  return failed(mlirTranslateMain(argc, argv, "Compiles Tile programs\n"));
}
