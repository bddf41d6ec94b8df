//===- RemoteCopies.cpp - Copies through distributed shared memory --------===//

#include "Kernel.h"
#include "Tile/Analysis/Integers.h"
#include "Tile/Conversion/Common/Storage.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include <numeric>

using namespace mlir;
using namespace mlir::tile;

namespace {
/// One side of a remote copy.
struct Side {
  /// The most neighbours along the last dimension that one access can take.
  int64_t findRun(Operation *user) const {
    SharedType type = tile.getType();
    int64_t widest = elementsIn(type, getChip(user).maxVectorBytes);
    int64_t run = runAlong(type.getLayout().getValue().getDigits(),
                           static_cast<int>(type.getRank()) - 1);
    return std::gcd(std::gcd(run, type.getShape().back()),
                    IntegerAnalysis(user, Trust::NoOverflow)
                        .getDivisor(origin.back(), widest));
  }

  /// The i32 address of the region's element `at`. Clears `isInside` if the
  /// tile lacks that element.
  Value locate(tile::Builder &b, ValueRange at, Value &isInside) const {
    SmallVector<Value> indices = origin;
    for (auto [index, offset] :
         llvm::zip_equal(MutableArrayRef(indices).take_back(at.size()), at))
      index = b.add(index, offset);
    for (auto [index, extent] :
         llvm::zip_equal(indices, tile.getType().getShape())) {
      isInside = b.bitAnd(b.less(index, extent), isInside);
      index = b.toI32(index);
    }
    Value start = emitSharedAddress(b, tile);
    return b.add(start, emitSharedOffset(b, tile.getType(), indices));
  }

  TypedValue<SharedType> tile;
  ValueRange origin;
};
} // namespace

static void lower(Kernel &kernel, RemoteCopyOp copy) {
  Side from{copy.getSource(), copy.getSourceOrigin()};
  Side to{copy.getDest(), copy.getDestOrigin()};
  ArrayRef<int64_t> extents = copy.getExtents();
  int64_t run =
      std::gcd(extents.back(), std::gcd(from.findRun(copy), to.findRun(copy)));
  int64_t runs = llvm::product_of(extents) / run;
  int64_t bytes = bytesOf(from.tile.getType(), run);
  int64_t threads = kernel.getTeam(copy).threads;

  tile::Builder b(copy);
  Type type = bytes > 4 ? Type(VectorType::get(bytes / 4, b.getI32Type()))
                        : b.getIntegerType(8 * bytes);
  Value rank = b.toI32(copy.getRank());
  Value thread = b.toIndex(emitThreadId(b));
  b.repeat(b.index(llvm::divideCeilSigned(runs, threads)), [&](Value round) {
    Value number = b.add(b.mul(round, threads), thread);
    SmallVector<Value> at = b.delinearize(b.mul(number, run), extents);
    Value isInside = b.less(number, runs);
    Value source = from.locate(b, at, isInside);
    Value dest = to.locate(b, at, isInside);
    b.when(isInside, [&] {
      Value data =
          LLVM::LoadOp::create(b, type, emitSharedPointer(b, source), bytes);
      LLVM::StoreOp::create(b, data, emitSharedPointer(b, dest, rank), bytes);
    });
  });
  // The other block may read the tile by TMA or wgmma.
  NVVM::FenceProxyOp::create(b, NVVM::ProxyKind::async, nullptr);
  copy.erase();
}

void tile::lowerRemoteCopies(Kernel &kernel) {
  for (RemoteCopyOp copy : collect<RemoteCopyOp>(kernel.getFunction()))
    lower(kernel, copy);
}
