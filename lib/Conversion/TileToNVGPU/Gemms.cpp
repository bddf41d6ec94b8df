//===- Gemms.cpp - What the tensor cores' lowerings share -----------------===//

#include "Tile/Analysis/Gemms.h"
#include "../Storage.h"
#include "Kernel.h"
#include "Tile/Transforms/Prerequisites.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tile;

Value tile::packWord(Builder &b, ValueRange elements) {
  if (elements.size() == 1)
    return b.bitcast(elements.front(), b.getI32Type());
  // LLVM has no 8-bit floats, but converts pairs of wider ones at once.
  Type type = elements.size() == 4 ? b.getI8Type() : elements.front().getType();
  auto parts = llvm::map_to_vector(
      elements, [&](Value element) { return b.bitcast(element, type); });
  return LLVM::BitcastOp::create(b, b.getI32Type(), emitVector(b, parts));
}

Value tile::readOperandWord(Builder &b, Value fragment, int kDim,
                            int64_t position, int64_t k) {
  auto type = cast<FragmentType>(fragment.getType());
  Value storage = getStorage(b, fragment);
  Coordinates at(2, position);
  SmallVector<Value> elements;
  for (at[kDim] = k; at[kDim] < k + 4 / getElementBytes(type); ++at[kDim])
    elements.push_back(readRegister(
        b, storage, encode(type.getLayout().getValue().getRegisters(), at)));
  return packWord(b, elements);
}

void tile::lowerGemms(Kernel &kernel) {
  DenseSet<Value> accumulators;
  for (GemmOp gemm : collect<GemmOp>(kernel.getFunction())) {
    if (gemm.getAsync()) {
      accumulators.insert(gemm.getAccumulator());
      emitWgmmas(kernel, gemm);
    } else {
      emitMmaSyncs(kernel, gemm);
    }
    gemm.erase();
  }
  for (AwaitGemmOp await : collect<AwaitGemmOp>(kernel.getFunction())) {
    Builder b(await);
    NVVM::WgmmaWaitGroupSyncOp::create(b, await.getPending());
    for (Value retired : await.getRetired())
      if (accumulators.contains(retired))
        pinAccumulator(b, retired);
    await.erase();
  }
}
