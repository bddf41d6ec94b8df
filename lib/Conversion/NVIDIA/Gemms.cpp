//===- Gemms.cpp - What the tensor cores' lowerings share -----------------===//

#include "Tile/Analysis/Gemms.h"
#include "Kernel.h"
#include "Tile/Conversion/Common/Storage.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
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
  SmallVector<int64_t> numbers;
  for (at[kDim] = k; at[kDim] < k + elementsIn(type, 4); ++at[kDim])
    numbers.push_back(encode(type.getLayout().getValue().getRegisters(), at));
  // The two elements were written as a pair, which LLVM keeps in one register.
  if (llvm::any_of(fragment.getUsers(), isAsyncGemm) && numbers.size() == 2 &&
      numbers[0] % 2 == 0 && numbers[1] == numbers[0] + 1) {
    Value pair =
        vector::LoadOp::create(b, VectorType::get(2, type.getElementType()),
                               storage, b.index(numbers[0]));
    return LLVM::BitcastOp::create(b, b.getI32Type(), pair);
  }
  return packWord(b, llvm::map_to_vector(numbers, [&](int64_t number) {
                    return readRegister(b, storage, number);
                  }));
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
