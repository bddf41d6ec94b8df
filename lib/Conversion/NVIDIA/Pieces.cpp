//===- Pieces.cpp - Stores through each warp's own buffers ----------------===//

#include "Kernel.h"
#include "Tile/Conversion/Common/Storage.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tile;

static constexpr int64_t kRows = StorePiecesOp::kRows;
static constexpr int64_t kMatrixSide = 8;

namespace {
class PieceWriter {
public:
  PieceWriter(Kernel &kernel, StorePiecesOp op)
      : kernel(kernel), op(op), b(op), staging(op.getStaging().getType()),
        layout(op.getSource().getType().getLayout().getValue()),
        columns(staging.getDimSize(1)), buffers(op.getBufferCount()),
        pieceBytes(bytesOf(staging, kRows * columns)),
        warpOffset(b.mul(kernel.emitWarpInTeam(b), buffers * pieceBytes)),
        warpCorner(b.decode(
            layout.getThreads(),
            b.mul(kernel.emitWarpInTeam(b), kernel.getWarpSize()), 2)) {}

  void emit(bool followsAnother) {
    int64_t piece = 0;
    for (int64_t number : llvm::seq(layout.getRegisterCount())) {
      Coordinates corner = decode(layout.getRegisters(), number, 2);
      if (corner[0] % kRows != 0 || corner[1] % columns != 0)
        continue;
      // An earlier `tile.store_pieces` may have left any buffer in flight.
      if ((piece == 0 && followsAnother) || piece >= buffers)
        awaitReads(piece == 0 ? 0 : buffers - 1);
      int64_t offset = piece++ % buffers * pieceBytes;
      if (getElementBits(staging) == 16)
        fillByMatrices(corner, offset);
      else
        fillByPairs(corner, offset);
      send(corner, offset);
    }
  }

private:
  void awaitReads(int64_t pending) {
    NVVM::CpAsyncBulkWaitGroupOp::create(b, pending, /*read=*/b.getUnitAttr());
    NVVM::SyncWarpOp::create(b, b.i32(-1));
  }

  int64_t findRegister(Coordinates corner, int64_t row, int64_t column) const {
    return encode(layout.getRegisters(), {corner[0] + row, corner[1] + column});
  }

  /// Every buffer is aligned to the swizzle's period.
  Value locate(int64_t buffer, Value row, Value column) {
    Value start = b.add(emitSharedAddress(b, op.getStaging()), warpOffset);
    Value own = emitSharedOffset(b, staging, {row, column});
    return b.add(b.add(start, own), buffer);
  }

  void fillByMatrices(const Coordinates &corner, int64_t buffer) {
    Value row = b.rem(kernel.getLane(), kRows);
    Value half = b.mul(b.div(kernel.getLane(), kRows), kMatrixSide);
    for (int64_t column = 0; column < columns; column += 2 * kMatrixSide) {
      SmallVector<int64_t> matrices;
      for (int64_t right : {column, column + kMatrixSide})
        for (int64_t down : {int64_t{0}, kMatrixSide})
          matrices.push_back(findRegister(corner, down, right));
      emitMatrixStore(b, locate(buffer, row, b.add(half, column)),
                      op.getSource(), staging.getElementType(), matrices);
    }
  }

  void fillByPairs(const Coordinates &corner, int64_t buffer) {
    Value storage = getStorage(b, op.getSource());
    SmallVector<Value> own = b.decode(layout.getThreads(), kernel.getLane(), 2);
    int64_t rowBytes = pieceBytes / kRows;
    for (int64_t column = 0; column < columns; column += kMatrixSide)
      for (int64_t row : {int64_t{0}, kMatrixSide}) {
        int64_t first = findRegister(corner, row, column);
        auto pair = llvm::map_to_vector(
            llvm::seq(first, first + 2), [&](int64_t number) {
              return b.convertElements(readRegister(b, storage, number),
                                       staging.getElementType());
            });
        Value run = emitVector(b, pair);
        Value address =
            locate(buffer + row * rowBytes, own[0], b.add(own[1], column));
        LLVM::StoreOp::create(b, run, emitSharedPointer(b, address),
                              bytesOf(staging, 2));
      }
  }

  void send(const Coordinates &corner, int64_t buffer) {
    emitSharedProxyFence(b);
    NVVM::SyncWarpOp::create(b, b.i32(-1));
    Kernel::inOneLane(b, [&] {
      SmallVector<Value> origin = op.getOrigin();
      for (auto [dim, start, offset] :
           llvm::zip_equal(op.getAlong(), warpCorner, corner))
        origin[dim] = b.add(origin[dim], b.toIndex(b.add(start, offset)));
      Value offset = b.toIndex(b.add(warpOffset, buffer));
      emitTmaStore(b, op.getMap(),
                   b.add(getArenaOffset(op.getStaging()), offset), origin,
                   op.getAdd());
      NVVM::CpAsyncBulkCommitGroupOp::create(b);
    });
  }

  Kernel &kernel;
  StorePiecesOp op;
  tile::Builder b;
  SharedType staging;
  const FragmentLayout &layout;
  int64_t columns;
  int64_t buffers;
  int64_t pieceBytes;
  Value warpOffset;
  SmallVector<Value> warpCorner;
};
} // namespace

LogicalResult tile::lowerPieces(Kernel &kernel) {
  bool isFirst = true;
  for (StorePiecesOp op : collect<StorePiecesOp>(kernel.getFunction())) {
    if (!getArenaOffset(op.getStaging()))
      return op.emitOpError("needs a tile that the kernel allocates");
    PieceWriter(kernel, op)
        .emit(!std::exchange(isFirst, false) ||
              op->getParentOfType<LoopLikeOpInterface>());
    op.erase();
  }
  return success();
}
