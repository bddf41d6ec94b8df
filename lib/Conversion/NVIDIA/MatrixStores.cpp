//===- MatrixStores.cpp - Fragments to shared memory by stmatrix ----------===//

#include "Kernel.h"
#include "Tile/Conversion/Common/Storage.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;
using namespace mlir::tile;

/// A lane holds two neighbours of each 8x8 matrix, and supplies the address of
/// one row: lanes 0 to 7 those of the first matrix, and so on.
static constexpr int kMatrixSide = 8;
static constexpr int64_t kMaxMatrices = 4;

void tile::emitMatrixStore(Builder &b, Value address, Value fragment, Type type,
                           ArrayRef<int64_t> firstRegisters) {
  Value storage = getStorage(b, fragment);
  auto read = [&](int64_t number) {
    return b.convertElements(readRegister(b, storage, number), type);
  };
  auto pairs = llvm::map_to_vector(firstRegisters, [&](int64_t first) {
    return packWord(b, {read(first), read(first + 1)});
  });
  NVVM::StMatrixOp::create(
      b, emitSharedPointer(b, address), pairs, NVVM::MMALayout::row,
      NVVM::LdStMatrixShapeAttr::get(b.getContext(), kMatrixSide, kMatrixSide),
      NVVM::LdStMatrixEltType::B16);
}

static void lower(Kernel &kernel, StoreMatrixOp store) {
  tile::Builder b(store);
  const FragmentLayout &layout =
      store.getSource().getType().getLayout().getValue();
  Value base = emitSharedAddress(b, store.getDest());
  SmallVector<Value> corner =
      b.decode(layout.getThreads(),
               b.mul(kernel.emitWarpInTeam(b), kernel.getWarpSize()), 2);
  corner[0] = b.add(corner[0], b.rem(kernel.getLane(), kMatrixSide));

  int64_t total = layout.getRegisterCount() / 2;
  for (int64_t first = 0; first < total;) {
    auto count = static_cast<int64_t>(
        llvm::bit_floor<uint64_t>(std::min(kMaxMatrices, total - first)));
    Value matrix =
        b.add(b.rem(b.div(kernel.getLane(), kMatrixSide), count), first);
    SmallVector<Value> row =
        b.decode(layout.getRegisters(), b.mul(matrix, 2), 2);
    for (auto [coordinate, offset] : llvm::zip_equal(row, corner))
      coordinate = b.add(coordinate, offset);
    Value address =
        b.add(base, emitSharedOffset(b, store.getDest().getType(), row));

    SmallVector<int64_t> registers;
    for (int64_t end = first + count; first < end; ++first)
      registers.push_back(2 * first);
    emitMatrixStore(b, address, store.getSource(),
                    store.getDest().getType().getElementType(), registers);
  }
  store.erase();
}

void tile::lowerMatrixStores(Kernel &kernel) {
  for (StoreMatrixOp store : collect<StoreMatrixOp>(kernel.getFunction()))
    lower(kernel, store);
}
