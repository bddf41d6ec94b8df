//===- SerializeKernels.cpp - Kernels as a gpu.binary ---------------------===//

#include "Tile/Conversion/Passes.h"
#include "Tile/Target/Kernels.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SERIALIZEKERNELSPASS
#include "Tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {
struct SerializeKernelsPass
    : tile::impl::SerializeKernelsPassBase<SerializeKernelsPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(serializeKernels(getOperation(), assemble)))
      signalPassFailure();
  }
};
} // namespace
