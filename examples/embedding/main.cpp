//===- main.cpp - A tiny compiler with Tile inside ------------------------===//

#include "Net.h"
#include "Tile/Dialect/Tile.h"
#include "Tile/Execution/Program.h"
#include "Tile/Pipelines/Source.h"
#include "Tile/Target/Nvptx.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;

static constexpr StringLiteral kModel = R"mlir(
  !matrix = memref<?x?xf16>
  func.func @model(%x: !matrix, %w: !matrix, %y: !matrix) {
    net.layer %x, %w to %y : !matrix, !matrix, !matrix
    return
  }
)mlir";

namespace {
/// A pass of our own, to run between Tile's stages.
struct ReportPass : PassWrapper<ReportPass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ReportPass)

  void runOnOperation() override {
    getOperation()->walk([](tile::GemmOp gemm) {
      llvm::outs() << "Tile has chosen " << gemm.getInstructionAttr() << "\n";
    });
  }
};

/// Small whole numbers, whose sums f16 holds exactly.
struct Matrix {
  Matrix(int64_t rows, int64_t columns) : rows(rows), columns(columns) {
    for (int64_t index = 0; index < rows * columns; ++index)
      bits.push_back(
          APFloat(APFloat::IEEEhalf(), std::to_string(index * index % 7 - 2))
              .bitcastToAPInt()
              .getZExtValue());
  }
  float at(int64_t row, int64_t column) const {
    return APFloat(APFloat::IEEEhalf(), APInt(16, bits[row * columns + column]))
        .convertToFloat();
  }
  TileTensor describe() {
    return {bits.data(), TILE_F16, 2, {rows, columns}, {columns, 1}};
  }

  int64_t rows;
  int64_t columns;
  std::vector<uint16_t> bits;
};
} // namespace

static LogicalResult printPtxSize(OwningOpRef<ModuleOp> module) {
  tile::PipelineOptions options;
  options.target = "sm_90a";
  PassManager pm(module->getContext());
  tile::buildTilePipeline(pm, options, tile::Stage::Source, tile::Stage::Tile);
  pm.addPass(std::make_unique<ReportPass>());
  tile::buildTilePipeline(pm, options, tile::Stage::Gpu, tile::Stage::Llvm);
  if (failed(pm.run(*module)))
    return failure();
  FailureOr<std::string> ptx = tile::translateToPtx(*module);
  if (succeeded(ptx))
    llvm::outs() << "the PTX has " << ptx->size() << " bytes\n";
  return ptx;
}

/// On a GPU if there is one, and else in Tile's simulator.
static int64_t runAndCountMistakes(ModuleOp module) {
  llvm::ExitOnError orExit;
  std::string text = llvm::to_string(module);
  auto program = orExit(tile::Program::create({text, "model"}, {}));
  Matrix x(150, 72);
  Matrix w(72, 136);
  Matrix y(150, 136);
  orExit(program->run({x.describe(), w.describe(), y.describe()}));

  int64_t mistakes = 0;
  for (int64_t row = 0; row < y.rows; ++row)
    for (int64_t column = 0; column < y.columns; ++column) {
      float sum = 0;
      for (int64_t k = 0; k < x.columns; ++k)
        sum += x.at(row, k) * w.at(k, column);
      mistakes += y.at(row, column) != std::max(sum, 0.0F);
    }
  bool isSimulated = program->getDevice() == tile::Device::Sim;
  llvm::outs() << mistakes << " elements are wrong on the "
               << (isSimulated ? "simulator" : program->getDeviceNote())
               << "\n";
  return mistakes;
}

int main() {
  DialectRegistry registry;
  registry.insert<net::NetDialect>();
  tile::registerDialects(registry);
  MLIRContext context(registry);
  auto module = parseSourceString<ModuleOp>(kModel, &context);
  PassManager pm(&context);
  pm.addPass(net::createNetToTilePass());
  if (!module || failed(pm.run(*module)) ||
      failed(printPtxSize(module->clone())))
    return EXIT_FAILURE;
  return runAndCountMistakes(*module) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
