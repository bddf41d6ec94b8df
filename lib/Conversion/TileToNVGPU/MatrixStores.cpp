//===- MatrixStores.cpp - Fragments to shared memory by stmatrix ----------===//

#include "../Storage.h"
#include "Kernel.h"
#include "Tile/Transforms/Prerequisites.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;
using namespace mlir::tile;

/// A lane holds two neighbours of each 8x8 matrix, and supplies the address of
/// one row: lanes 0 to 7 those of the first matrix, and so on.
static constexpr int kMatrixSide = 8;
static constexpr int64_t kMaxMatrices = 4;

static Value packPair(tile::Builder &b, StoreMatrixOp store, int64_t matrix) {
  Value storage = getStorage(b, store.getSource());
  Type type = store.getDest().getType().getElementType();
  auto read = [&](int64_t number) {
    return b.convertElements(readRegister(b, storage, number), type);
  };
  return packWord(b, {read(2 * matrix), read(2 * matrix + 1)});
}

static void lower(Kernel &kernel, StoreMatrixOp store) {
  tile::Builder b(store);
  const FragmentLayout &layout =
      store.getSource().getType().getLayout().getValue();
  Value base = emitSharedAddress(b, store.getDest());
  SmallVector<Value> corner = emitDecode(
      b, layout.getThreads(), b.mul(kernel.getWarp(), kernel.getWarpSize()), 2);
  corner[0] = b.add(corner[0], b.rem(kernel.getLane(), kMatrixSide));
  auto pointerType = LLVM::LLVMPointerType::get(
      b.getContext(), static_cast<unsigned>(NVVM::NVVMMemorySpace::Shared));

  int64_t total = layout.getRegisterCount() / 2;
  for (int64_t first = 0; first < total;) {
    auto count = static_cast<int64_t>(
        llvm::bit_floor<uint64_t>(std::min(kMaxMatrices, total - first)));
    Value matrix =
        b.add(b.rem(b.div(kernel.getLane(), kMatrixSide), count), first);
    SmallVector<Value> row =
        emitDecode(b, layout.getRegisters(), b.mul(matrix, 2), 2);
    for (auto [coordinate, offset] : llvm::zip_equal(row, corner))
      coordinate = b.add(coordinate, offset);
    Value address =
        b.add(base, emitSharedOffset(b, store.getDest().getType(), row));

    SmallVector<Value> pairs;
    for (int64_t end = first + count; first < end; ++first)
      pairs.push_back(packPair(b, store, first));
    NVVM::StMatrixOp::create(b,
                             LLVM::IntToPtrOp::create(b, pointerType, address),
                             pairs, NVVM::MMALayout::row,
                             NVVM::LdStMatrixShapeAttr::get(
                                 b.getContext(), kMatrixSide, kMatrixSide),
                             NVVM::LdStMatrixEltType::B16);
  }
  store.erase();
}

void tile::lowerMatrixStores(Kernel &kernel) {
  for (StoreMatrixOp store : collect<StoreMatrixOp>(kernel.getFunction()))
    lower(kernel, store);
}
