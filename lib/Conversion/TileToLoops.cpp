//===- TileToLoops.cpp - Serial loops that define the language ------------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/Conversion/Passes.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Transforms/Prerequisites.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILETOLOOPSPASS
#include "Tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

using Body = function_ref<void(ValueRange)>;

/// Emits loops from 0 to each count, the first outermost.
static void emitNest(tile::Builder &b, ValueRange counts, Body body) {
  SmallVector<Value> zeros(counts.size(), b.index(0));
  SmallVector<Value> ones(counts.size(), b.index(1));
  scf::LoopNest nest = scf::buildLoopNest(b, b.getLoc(), zeros, counts, ones);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(nest.loops.back().getBody());
  body(llvm::map_to_vector(
      nest.loops, [](scf::ForOp loop) { return loop.getInductionVar(); }));
}

static void emitNest(tile::Builder &b, ArrayRef<int64_t> shape, Body body) {
  emitNest(
      b,
      llvm::map_to_vector(shape, [&](int64_t count) { return b.index(count); }),
      body);
}

static void inlineBody(tile::Builder &b, Operation *op, ValueRange arguments) {
  IRRewriter(b).inlineBlockBefore(&op->getRegion(0).front(), b.getBlock(),
                                  b.getInsertionPoint(), arguments);
}

static void fill(tile::Builder &b, Value buffer, Value value) {
  emitNest(
      b, cast<MemRefType>(buffer.getType()).getShape(),
      [&](ValueRange at) { memref::StoreOp::create(b, value, buffer, at); });
}

static TypedAttr getPoison(Type type) {
  if (auto real = dyn_cast<FloatType>(type))
    return FloatAttr::get(type, APFloat::getNaN(real.getFloatSemantics()));
  return IntegerAttr::get(
      type, APInt::getSplat(type.getIntOrFloatBitWidth(), APInt(8, 0x55)));
}

namespace {
class Serializer {
public:
  Serializer(LaunchOp launch, func::FuncOp observer)
      : launch(launch), observer(observer) {}

  void run() {
    tile::Builder b(launch.getLoc(), launch.getBody(),
                    launch.getBody()->begin());
    if (observer) {
      terms = allocate({}, b.getIndexType());
      memref::StoreOp::create(b, b.index(0), terms, ValueRange());
    }
    for (Operation *op : collect<Operation *>(launch))
      lower(op);
  }

private:
  void lower(Operation *op) {
    tile::Builder b(op);
    bool isDone = TypeSwitch<Operation *, bool>(op)
                      .Case<SharedOp, FragmentOp, LoadOp, StoreOp, GemmOp,
                            ParallelOp, PipelinedOp, LaunchOp>([&](auto known) {
                        emit(b, known);
                        return !isa<SharedOp, FragmentOp>(op);
                      })
                      .Default(false);
    if (isDone)
      op->erase();
  }

  /// A buffer that lives as long as the launch.
  Value allocate(ArrayRef<int64_t> shape, Type element) {
    tile::Builder b(launch);
    Value buffer = memref::AllocOp::create(b, MemRefType::get(shape, element));
    b.setInsertionPointAfter(launch);
    memref::DeallocOp::create(b, buffer);
    return buffer;
  }

  Value getBuffer(Value array) { return buffers.lookup_or(array, array); }

  void emitTile(tile::Builder &b, Value tile) {
    auto type = cast<ShapedType>(tile.getType());
    buffers[tile] = allocate(type.getShape(), type.getElementType());
    fill(b, buffers[tile], b.constant(getPoison(type.getElementType())));
  }
  void emit(tile::Builder &b, SharedOp tile) { emitTile(b, tile); }
  void emit(tile::Builder &b, FragmentOp tile) { emitTile(b, tile); }

  Value emitIsInRange(tile::Builder &b, Operation *access) {
    Value buffer = getBuffer(getArrayOperand(access).get());
    Value isInRange = b.boolean(true);
    for (auto [dim, index] : llvm::enumerate(getIndices(access)))
      isInRange = b.bitAnd(
          b.less(index, b.createOrFold<memref::DimOp>(buffer, dim)), isInRange);
    return isInRange;
  }

  void emit(tile::Builder &b, LoadOp load) {
    Value pad =
        b.constant(load.getPad().value_or(b.getZeroAttr(load.getType())));
    auto read = [&]() -> SmallVector<Value> {
      return {memref::LoadOp::create(b, getBuffer(load.getArray()),
                                     load.getIndices())};
    };
    load.replaceAllUsesWith(b.when(emitIsInRange(b, load), read, pad).front());
  }

  void emit(tile::Builder &b, StoreOp store) {
    b.when(emitIsInRange(b, store), [&] {
      memref::StoreOp::create(b, store.getValue(), getBuffer(store.getArray()),
                              store.getIndices());
    });
  }

  /// An untransposed f32 copy of a gemm's operand.
  Value emitWidened(tile::Builder &b, Value tile, int64_t rows, int64_t columns,
                    bool transpose) {
    Value wide = allocate({rows, columns}, b.getF32Type());
    emitNest(b, {rows, columns}, [&](ValueRange at) {
      Value element = memref::LoadOp::create(
          b, getBuffer(tile), ValueRange{at[transpose], at[!transpose]});
      memref::StoreOp::create(b, b.convertElements(element, b.getF32Type()),
                              wide, at);
    });
    return wide;
  }

  void emit(tile::Builder &b, GemmOp gemm) {
    Value left = emitWidened(b, gemm.getA(), gemm.getM(), gemm.getK(),
                             gemm.getTransposeA());
    Value right = emitWidened(b, gemm.getB(), gemm.getK(), gemm.getN(),
                              gemm.getTransposeB());
    Value sum = getBuffer(gemm.getAccumulator());
    if (gemm.getClear() || gemm.getClearIf())
      b.when(gemm.getClear() ? b.boolean(true) : gemm.getClearIf(),
             [&] { fill(b, sum, b.zero(b.getF32Type())); });
    if (observer)
      emitObservation(b, gemm, {left, right, sum});

    auto load = [&](Value matrix, Value row, Value column) -> Value {
      return memref::LoadOp::create(b, matrix, ValueRange{row, column});
    };
    emitNest(b, {gemm.getM(), gemm.getK(), gemm.getN()}, [&](ValueRange at) {
      auto [i, k, j] = std::tuple(at[0], at[1], at[2]);
      Value total = math::FmaOp::create(
          b, ValueRange{load(left, i, k), load(right, k, j), load(sum, i, j)});
      memref::StoreOp::create(b, total, sum, ValueRange{i, j});
    });
  }

  void emitObservation(tile::Builder &b, GemmOp gemm, ValueRange matrices) {
    Value count =
        b.add(memref::LoadOp::create(b, terms, ValueRange()), gemm.getK());
    memref::StoreOp::create(b, count, terms, ValueRange());
    SmallVector<Value> arguments;
    for (Value matrix : matrices)
      arguments.push_back(
          memref::ExtractAlignedPointerAsIndexOp::create(b, matrix));
    arguments.append({b.index(gemm.getM()), b.index(gemm.getN()),
                      b.index(gemm.getK()), count});
    func::CallOp::create(b, observer, arguments);
  }

  static void emit(tile::Builder &b, ParallelOp loop) {
    emitNest(b, loop.getExtents(),
             [&](ValueRange at) { inlineBody(b, loop, at); });
  }

  static void emit(tile::Builder &b, PipelinedOp loop) {
    auto plain = scf::ForOp::create(b, loop.getLowerBound(),
                                    loop.getUpperBound(), loop.getStep());
    b.setInsertionPointToStart(plain.getBody());
    inlineBody(b, loop, plain.getInductionVar());
  }

  void emit(tile::Builder &b, LaunchOp) {
    for (Value tile : buffers.keys())
      tile.getDefiningOp()->erase();
    emitNest(b, llvm::to_vector(llvm::reverse(launch.getGrid())),
             [&](ValueRange at) {
               inlineBody(b, launch, llvm::to_vector(llvm::reverse(at)));
             });
  }

  LaunchOp launch;
  func::FuncOp observer;
  /// The sum of K over the block's gemms so far.
  Value terms;
  DenseMap<Value, Value> buffers;
};

struct TileToLoopsPass : tile::impl::TileToLoopsPassBase<TileToLoopsPass> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp observe = declareObserver();
    auto serialize = [&](LaunchOp launch) -> LogicalResult {
      for (Operation *op : collect<Operation *>(launch)) {
        if (isa<CopyOp, FillOp>(op))
          return op->emitOpError("needs --tile-expand-copies to run first");
        if (op->hasTrait<Unstable>())
          return op->emitOpError("has no serial meaning");
      }
      Serializer(launch, observe).run();
      return success();
    };
    if (failed(forEachLaunch(getOperation(), Progress::Specialized, serialize)))
      signalPassFailure();
  }

  func::FuncOp declareObserver() {
    if (observer.empty())
      return {};
    auto b = OpBuilder::atBlockBegin(getOperation().getBody());
    auto function = func::FuncOp::create(
        b, getOperation().getLoc(), observer,
        b.getFunctionType(SmallVector<Type>(7, b.getIndexType()), {}));
    function.setPrivate();
    return function;
  }
};
} // namespace
