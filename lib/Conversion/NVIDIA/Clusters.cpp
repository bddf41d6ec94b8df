//===- Clusters.cpp - Split-K sums and cluster barriers -------------------===//

#include "Kernel.h"
#include "Tile/Conversion/Common/Storage.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

Value tile::emitClusterRank(Builder &b) {
  return NVVM::ClusterId::create(b, b.getI32Type());
}

Value tile::emitClusterSize(Builder &b) {
  return NVVM::ClusterDim::create(b, b.getI32Type());
}

/// Waits for all threads of the cluster that have not ended.
static void emitClusterBarrier(tile::Builder &b) {
  NVVM::ClusterArriveOp::create(b, UnitAttr());
  NVVM::ClusterWaitOp::create(b, UnitAttr());
}

namespace {
/// A thread's registers in runs, as wide as one access. In the scratch tile,
/// the same run of all threads lies together.
class Runs {
public:
  Runs(tile::Builder &b, ClusterSumOp op)
      : b(b), storage(getStorage(b, op.getSum())),
        layout(op.getSum().getType().getLayout().getValue()),
        length(std::gcd(
            layout.getRegisterCount(),
            elementsIn(op.getSum().getType(), getChip(op).maxVectorBytes))),
        type(VectorType::get(length, op.getSum().getType().getElementType())) {
    Value scratch = emitSharedAddress(b, op.getScratch());
    start = b.add(scratch, b.mul(emitThreadId(b), getBytes()));
  }

  void publish() {
    for (int64_t first = 0; first < layout.getRegisterCount();
         first += length) {
      auto elements = llvm::map_to_vector(
          llvm::seq(first, first + length),
          [&](int64_t number) { return readRegister(b, storage, number); });
      Value run = emitVector(b, elements);
      LLVM::StoreOp::create(b, run, locate(first, Value()), getBytes());
    }
  }

  void addThoseOf(Value rank) {
    for (int64_t first = 0; first < layout.getRegisterCount();
         first += length) {
      Value run =
          LLVM::LoadOp::create(b, type, locate(first, rank), getBytes());
      int64_t number = first;
      for (Value term : emitElements(b, run)) {
        Value own = readRegister(b, storage, number);
        writeRegister(b, b.combine(Combiner::Add, own, term), storage,
                      number++);
      }
    }
  }

private:
  int64_t getBytes() const { return bytesOf(type, length); }
  Value locate(int64_t first, Value rank) {
    return emitSharedPointer(
        b, b.add(start, bytesOf(type, first * layout.getThreadCount())), rank);
  }

  tile::Builder &b;
  Value storage;
  const FragmentLayout &layout;
  int64_t length;
  VectorType type;
  Value start;
};
} // namespace

/// Split-K partial sums are added in a tree, so that no block reads more than a
/// few others' through distributed shared memory.
static void lower(ClusterSumOp op, bool isLast) {
  tile::Builder b(op);
  Runs runs(b, op);
  Value rank = emitClusterRank(b);
  int64_t blocks = op.getBlocksAttr().getInt();
  for (int64_t distance = 1; distance < blocks; distance *= 2) {
    Value place = b.rem(rank, 2 * distance);
    Value other = b.add(rank, distance);
    b.when(b.equal(place, distance), [&] { runs.publish(); });
    emitClusterBarrier(b);
    Value isFirst = b.equal(place, 0);
    b.when(b.bitAnd(isFirst, b.less(other, blocks)),
           [&] { runs.addThoseOf(other); });
  }
  // A block must not exit until its sums have been read. Nobody reads those of
  // the first block.
  NVVM::ClusterArriveOp::create(b, UnitAttr());
  b.when(isLast ? b.less(b.i32(0), rank) : b.boolean(true),
         [&] { NVVM::ClusterWaitOp::create(b, UnitAttr()); });
  op.erase();
}

void tile::lowerClusterSums(Kernel &kernel) {
  SmallVector<ClusterSumOp> ops = collect<ClusterSumOp>(kernel.getFunction());
  for (ClusterSumOp op : ops)
    lower(op, op == ops.back() && !op->getParentOfType<LoopLikeOpInterface>());
}

bool tile::reachesOtherBlocks(Operation *op) {
  auto load = dyn_cast<TmaLoadOp>(op);
  return isa<RemoteArriveOp, RemoteCopyOp>(op) || (load && load.getRanks());
}

void tile::keepClusterTogether(Kernel &kernel) {
  gpu::GPUFuncOp function = kernel.getFunction();
  if (llvm::none_of(collect<Operation *>(function), reachesOtherBlocks))
    return;
  // The setup ends with the cluster's barrier.
  kernel.addToSetup([](Builder &) {});
  Builder b(function.front().getTerminator());
  emitClusterBarrier(b);
}

void tile::lowerClusterBarriers(Kernel &kernel) {
  for (Operation *op : collect<Operation *>(kernel.getFunction())) {
    if (!isa<ClusterArriveOp, ClusterWaitOp, ClusterSyncOp>(op))
      continue;
    Builder b(op);
    if (!isa<ClusterWaitOp>(op))
      NVVM::ClusterArriveOp::create(b, UnitAttr());
    if (!isa<ClusterArriveOp>(op))
      NVVM::ClusterWaitOp::create(b, UnitAttr());
    op->erase();
  }
}
