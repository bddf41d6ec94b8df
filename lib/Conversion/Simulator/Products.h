//===- Products.h - Tensor-core instructions as calls -----------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_SIMULATOR_PRODUCTS_H
#define TILE_LIB_CONVERSION_SIMULATOR_PRODUCTS_H

#include "Calls.h"
#include "Tile/Dialect/Tile.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace mlir::tile {

/// Each `replace` emits the call for an op and takes over its uses. It returns
/// false if the op has a form that the simulator does not model.
class ProductReplacer {
public:
  explicit ProductReplacer(SimulatorCalls &calls) : calls(calls) {}

  bool replace(NVVM::MmaOp op);
  bool replace(MmaSyncOp op);
  bool replace(WgmmaOp op);

private:
  Value getAccumulator(WgmmaOp op);

  SimulatorCalls &calls;
  DenseSet<Value> accumulators;
};

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_SIMULATOR_PRODUCTS_H
