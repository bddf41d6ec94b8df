//===- tile-translate.cpp - Compile programs to files ---------------------===//

#include "../CompileFlags.h"
#include "../Output.h"

#include "Tile/Pipelines/AheadOfTime.h"
#include "Tile/Pipelines/DebugFlags.h"
#include "Tile/Pipelines/Source.h"
#include "Tile/Pipelines/Standalone.h"
#include "Tile/Target/Amdgcn.h"
#include "Tile/Target/Description.h"
#include "Tile/Target/Kernels.h"
#include "Tile/Target/Nvptx.h"
#include "mlir/Support/ToolUtilities.h"
#include "mlir/Tools/mlir-translate/Translation.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::tile;
namespace cl = llvm::cl;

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
  if (failed(convertAllLinalg(module, options)))
    return failure();
  FailureOr<Stage> first = findNextStage(module, options);
  if (failed(first))
    return failure();
  return runStages(module, options, *first, Stage::Llvm);
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  surviveFileLimits();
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

  // mlirTranslateMain would empty the output before it has read the input.
  static cl::opt<const Translation *, false, TranslationParser> translation(
      "", cl::desc("What to make"), cl::Required);
  static cl::opt<std::string> inputPath(
      cl::Positional, cl::desc("<input file>"), cl::init("-"));
  static cl::opt<std::string> outputPath("o", cl::desc("The output file"),
                                         cl::value_desc("file"), cl::init("-"));
  static cl::opt<bool> splits(
      "split-input-file",
      cl::desc("Translate each part between lines of '// -----' alone"));
  static cl::opt<bool> allowsUnregistered(
      "allow-unregistered-dialect",
      cl::desc("Take ops of dialects that Tile does not know"));
  registerDebugFlags();
  registerMLIRContextCLOptions();
  cl::ParseCommandLineOptions(argc, argv, "Compiles Tile programs\n");

  auto input = llvm::MemoryBuffer::getFileOrSTDIN(inputPath);
  if (!input)
    llvm::ExitOnError("error: ")(
        llvm::createFileError(inputPath, input.getError()));
  auto translate = [](std::unique_ptr<llvm::MemoryBuffer> part,
                      raw_ostream &output) {
    MLIRContext context;
    context.allowUnregisteredDialects(allowsUnregistered);
    auto sources = std::make_shared<llvm::SourceMgr>();
    sources->AddNewSourceBuffer(std::move(part), SMLoc());
    SourceMgrDiagnosticHandler printer(*sources, &context);
    return (*translation)(sources, output, &context);
  };
  return writeOutput(outputPath, [&](raw_ostream &output) {
    return splitAndProcessBuffer(std::move(*input), translate, output,
                                 splits ? kDefaultSplitMarker : "");
  });
}
