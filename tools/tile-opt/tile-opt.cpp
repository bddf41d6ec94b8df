//===- tile-opt.cpp - Run Tile's passes -----------------------------------===//

#include "Tile/Pipelines/Pipelines.h"
#include "Tile/Pipelines/Source.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/ToolOutputFile.h"

using namespace mlir;

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  DialectRegistry registry;
  tile::registerDialects(registry);
  tile::registerPassesAndPipelines();
  auto [inputPath, outputPath] =
      registerAndParseCLIOptions(argc, argv, "Runs Tile's passes\n", registry);
  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(
        MlirOptMain(argc, argv, inputPath, outputPath, registry));

  llvm::ExitOnError orExit("error: ");
  auto input = llvm::MemoryBuffer::getFileOrSTDIN(inputPath);
  if (!input)
    orExit(llvm::createFileError(inputPath, input.getError()));
  auto source = orExit(tile::cleanSource(**input));
  std::error_code error;
  llvm::ToolOutputFile output(outputPath, error, llvm::sys::fs::OF_None);
  if (error)
    orExit(llvm::createFileError(outputPath, error));
  if (failed(MlirOptMain(output.os(), std::move(source), registry, config)))
    return EXIT_FAILURE;
  output.keep();
}
