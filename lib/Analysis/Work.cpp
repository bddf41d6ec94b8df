//===- Work.cpp - Any launch in the terms of the cost model ---------------===//

#include "Tile/Analysis/Work.h"

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/Functions.h"
#include "Tile/Analysis/Gemms.h"
#include "Tile/Analysis/Resources.h"
#include "Tile/Dialect/Internals.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/TypeSwitch.h"

#include <set>

using namespace mlir;
using namespace mlir::tile;

/// The cost of a function such as `exp`, with the hardware's approximation and
/// without.
static constexpr double kOpsOfApproximation = 4;
static constexpr double kOpsOfFunction = 12;

namespace {
/// What one op moves from or to a tensor.
struct Transfer {
  Value tensor;
  ValueRange origin;
  /// The total for one block.
  double bytes;
};

/// Prefetched loads.
struct Stream {
  double iterations = 0;
  double bytes = 0;
  int64_t prefetchDistance = 1;
};

class Meter {
public:
  Meter(LaunchOp launch, Counts &counts)
      : launch(launch), counts(counts), work(getChip(launch)) {}

  Work measure() {
    work.blocks = counts.countBlocks(launch);
    work.threads = launch.getThreads();
    work.registers = estimateRegisters(launch);
    work.sharedBytes =
        launch->getAttrOfType<IntegerAttr>(kSharedBytesAttr).getInt() +
        planSharedMemory(launch, /*reuse=*/true).barrierBytes;
    launch.getBody()->walk([&](Operation *op) { add(op); });
    for (const Stream &stream : llvm::make_second_range(streams))
      work.addStream(stream.iterations, stream.bytes, stream.prefetchDistance);
    // The model has the first load of every block already.
    work.waits = std::max(work.waits - 1, 0.0);
    measureReuse();
    return work;
  }

private:
  void add(Operation *op) {
    double runs = counts.getRuns(op);
    TypeSwitch<Operation *>(op)
        .Case([&](RolesOp) { work.hasProducer = true; })
        .Case([&](GemmOp gemm) { work.add(describe(gemm), runs); })
        .Case([&](BarrierOp) { work.barriers += runs; })
        .Case([&](ConsumeOp consume) {
          work.barriers += isFilledByThreads(consume.getRing()) ? 0 : runs;
        })
        .Case([&](TmaLoadOp load) {
          addLoad(op, cut(op, load.getMap(), load.getOrigin(), load.getTile(),
                          load.getAlong()));
        })
        .Case([&](TmaStoreOp store) {
          work.storedBytes += cut(op, store.getMap(), store.getOrigin(),
                                  store.getTile(), store.getAlong())
                                  .bytes;
        })
        .Case([&](StorePiecesOp store) {
          work.scalarOps += counts.getPoints(op);
          work.storedBytes += cut(op, store.getMap(), store.getOrigin(),
                                  store.getSource(), store.getAlong())
                                  .bytes;
        })
        .Case([&](CopyOp copy) { addCopy(copy); })
        .Case<LoadOp, StoreOp, AtomicOp>([&](auto) { addElement(op); })
        .Case<FillOp, ReduceOp, StoreMatrixOp>(
            [&](auto) { work.scalarOps += counts.getPoints(op); })
        .Default([&](auto) { addArithmetic(op); });
  }

  static Product describe(GemmOp gemm) {
    Split split{};
    if (InstructionAttr chosen = gemm.getInstructionAttr())
      split = {chosen.getRows(), chosen.getColumns(), chosen.getReplicas(),
               chosen.getN()};
    return {gemm.getM(),
            gemm.getN(),
            gemm.getK(),
            getElementBits(gemm.getA().getType()),
            gemm.getMatrixInstruction(),
            split,
            isa<FragmentType>(gemm.getA().getType())};
  }

  /// Indices are left out, since most of their arithmetic folds or is hoisted.
  void addArithmetic(Operation *op) {
    if (op->getNumResults() != 1 || op->getNumOperands() == 0 ||
        !op->getResult(0).getType().isIntOrFloat())
      return;
    double weight = !isExpandedFunction(op)   ? 1
                    : allowsApproximation(op) ? kOpsOfApproximation
                                              : kOpsOfFunction;
    work.scalarOps += weight * counts.getPoints(op) *
                      (op->getParentOfType<ParallelOp>() ? 1 : work.threads);
  }

  /// What lies past the tensor's sizes is not moved.
  Transfer cut(Operation *op, Value tensor, ValueRange origin, Value tile,
               ArrayRef<int64_t> along) {
    if (auto map = tensor.getDefiningOp<TensorMapOp>())
      tensor = map.getTensor();
    SmallVector<int64_t> sizes = counts.getSizes(tensor);
    double bytes = counts.getRuns(op) * getElementBits(tensor.getType()) / 8;
    for (auto [extent, dim] :
         llvm::zip_equal(cast<ShapedType>(tile.getType()).getShape(), along))
      bytes *= std::min(extent, sizes[dim]);
    return {tensor, origin, bytes};
  }

  void addCopy(CopyOp copy) {
    work.scalarOps += counts.getPoints(copy);
    if (!copy.getTensor())
      return;
    Transfer transfer = cut(copy, copy.getTensor(), copy.getOrigin(),
                            copy.getTile(), copy.getTensorDims());
    if (copy.getSource() == copy.getTensor())
      addLoad(copy, transfer);
    else
      work.storedBytes += transfer.bytes;
  }

  /// The box between the first and the last iteration of its parallel loop.
  double countElements(Operation *access, ParallelOp loop) {
    auto evaluateAt = [&](bool isLast) {
      for (auto [variable, extent] :
           llvm::zip_equal(loop.getBody()->getArguments(), loop.getExtents()))
        counts.evaluator.bind(variable, isLast ? extent - 1 : 0);
      return llvm::map_to_vector(getIndices(access), [&](Value index) {
        return counts.evaluator.getInteger(index);
      });
    };
    auto lasts = evaluateAt(/*isLast=*/true);
    auto firsts = evaluateAt(/*isLast=*/false);
    double box = 1;
    for (auto [first, last, size] : llvm::zip_equal(
             firsts, lasts, counts.getSizes(getArrayOperand(access).get())))
      box *= first && last
                 ? std::min<double>(std::fabs(1.0 * *last - *first) + 1, size)
                 : size;
    return std::min(box, llvm::product_of(loop.getExtents(), 1.0));
  }

  void addElement(Operation *access) {
    Value array = getArrayOperand(access).get();
    if (!isa<MemRefType>(array.getType()))
      return;
    auto loop = access->getParentOfType<ParallelOp>();
    Transfer transfer{array, getIndices(access),
                      counts.getRuns(access) * getElementBits(array.getType()) /
                          8 * (loop ? countElements(access, loop) : 1)};
    if (isa<LoadOp>(access))
      addLoad(access, transfer);
    else
      work.storedBytes += transfer.bytes;
  }

  void addLoad(Operation *op, const Transfer &transfer) {
    loads.push_back(transfer);
    work.loadedBytes += transfer.bytes;
    // The loads of one block of statements are in flight together.
    auto loop = op->getParentOfType<ParallelOp>();
    Operation *statement = loop ? loop : op;
    bool isFirst = waitingBlocks.insert(statement->getBlock()).second;
    double iterations = isFirst ? counts.getRuns(statement) : 0;
    auto produce = op->getParentOfType<ProduceOp>();
    int64_t slots = produce ? produce.getRing().getType().getSlots() : 1;
    if (slots == 1 && !(loop && isPrefetchedIntoRegisters(loop))) {
      work.waits += iterations;
      return;
    }
    Stream &stream = streams[produce ? Value(produce.getRing()) : Value()];
    stream = {stream.iterations + iterations, stream.bytes + transfer.bytes,
              std::max<int64_t>(slots - 1, 1)};
  }

  static bool isPrefetchedIntoRegisters(ParallelOp loop) {
    return getChip(loop).prefetchesIntoRegisters &&
           llvm::all_of(getAccesses(loop), [](const Access &access) {
             return access.isWrite ? access.memory.isFragment()
                                   : access.memory.isTensor();
           });
  }

  /// Blocks of a wave whose loads have one origin fetch those bytes once.
  void measureReuse() {
    std::vector<std::set<SmallVector<int64_t>>> origins(loads.size());
    for (int64_t number : llvm::seq(work.getWaveSize())) {
      counts.selectBlock(launch, number);
      for (auto [load, seen] : llvm::zip_equal(loads, origins))
        seen.insert(llvm::map_to_vector(load.origin, [&](Value index) {
          return counts.evaluator.getInteger(index).value_or(number);
        }));
    }
    llvm::MapVector<Value, std::pair<double, double>> bytesOfTensors;
    for (auto [load, seen] : llvm::zip_equal(loads, origins)) {
      auto &[ofWave, ofGrid] = bytesOfTensors[load.tensor];
      ofWave += load.bytes * seen.size();
      ofGrid += load.bytes * work.blocks;
    }
    for (auto [tensor, bytes] : bytesOfTensors) {
      double whole = llvm::product_of(counts.getSizes(tensor), 1.0) *
                     getElementBits(tensor.getType()) / 8;
      work.waveBytes += std::min(bytes.first, whole);
      work.inputBytes += std::min(bytes.second, whole);
    }
  }

  LaunchOp launch;
  Counts &counts;
  Work work;
  SmallVector<Transfer> loads;
  DenseSet<Block *> waitingBlocks;
  /// Keyed by ring, or by null for the prefetches into registers.
  DenseMap<Value, Stream> streams;
};
} // namespace

Work tile::measureWork(LaunchOp launch, Counts &counts) {
  return Meter(launch, counts).measure();
}
