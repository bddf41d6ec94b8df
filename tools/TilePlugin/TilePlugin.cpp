//===- TilePlugin.cpp - Tile for a stock mlir-opt -------------------------===//

#include "Tile/Pipelines/Pipelines.h"
#include "Tile/Pipelines/Source.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Tile", LLVM_VERSION_STRING,
          [](DialectRegistry *registry) { tile::registerDialects(*registry); }};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Tile", LLVM_VERSION_STRING,
          tile::registerPassesAndPipelines};
}
