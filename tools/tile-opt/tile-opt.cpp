//===- tile-opt.cpp - Run Tile's passes -----------------------------------===//

#include "../Output.h"
#include "Tile/Pipelines/DebugFlags.h"
#include "Tile/Pipelines/Pipelines.h"
#include "Tile/Pipelines/Source.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  tile::surviveFileLimits();
  DialectRegistry registry;
  tile::registerDialects(registry);
  tile::registerPassesAndPipelines();
  tile::registerDebugFlags();
  auto [inputPath, outputPath] =
      registerAndParseCLIOptions(argc, argv, "Runs Tile's passes\n", registry);
  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(
        MlirOptMain(argc, argv, inputPath, outputPath, registry));

  llvm::ExitOnError orExit("error: ");
  orExit(tile::readDebugFlags());
  auto input = llvm::MemoryBuffer::getFileOrSTDIN(inputPath);
  if (!input)
    orExit(llvm::createFileError(inputPath, input.getError()));
  auto source = orExit(tile::cleanSource(**input));
  return tile::writeOutput(outputPath, [&](raw_ostream &output) {
    LogicalResult result =
        MlirOptMain(output, std::move(source), registry, config);
    tile::printStatistics();
    return result;
  });
}
