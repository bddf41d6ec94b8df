//===- Serializer.cpp - One launch as serial loops ------------------------===//

#include "Serializer.h"

#include "Tile/Analysis/Elements.h"
#include "Tile/Conversion/Common/Debugging.h"
#include "Tile/Conversion/Host/RuntimeCalls.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

/// GCC 15's library cannot reverse MLIR's own iterators.
static SmallVector<Value> getReversed(SmallVector<Value> values) {
  std::ranges::reverse(values);
  return values;
}

void Serializer::emitNest(Builder &b, ValueRange counts, Body body) {
  SmallVector<Value> zeros(counts.size(), b.index(0));
  SmallVector<Value> ones(counts.size(), b.index(1));
  scf::LoopNest nest = scf::buildLoopNest(b, b.getLoc(), zeros, counts, ones);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(nest.loops.back().getBody());
  body(llvm::map_to_vector(
      nest.loops, [](scf::ForOp loop) { return loop.getInductionVar(); }));
}

void Serializer::emitNest(Builder &b, ArrayRef<int64_t> shape, Body body) {
  emitNest(
      b,
      llvm::map_to_vector(shape, [&](int64_t count) { return b.index(count); }),
      body);
}

void Serializer::fill(Builder &b, Value buffer, Value value) {
  emitNest(
      b, cast<MemRefType>(buffer.getType()).getShape(),
      [&](ValueRange at) { memref::StoreOp::create(b, value, buffer, at); });
}

Value Serializer::allocate(ArrayRef<int64_t> shape, Type element) {
  Builder b(launch);
  Value buffer = memref::AllocOp::create(b, MemRefType::get(shape, element));
  b.setInsertionPointAfter(launch);
  memref::DeallocOp::create(b, buffer);
  return buffer;
}

Value Serializer::read(Builder &b, Value tile, ValueRange indices) {
  auto slice = tile.getDefiningOp<SliceOp>();
  if (!slice)
    return memref::LoadOp::create(b, getBuffer(tile), indices);
  SmallVector<Value> outer = slice.getOrigin();
  for (auto [dim, index] : llvm::zip_equal(slice.getSourceDims(), indices))
    outer[dim] = b.add(outer[dim], index);
  return read(b, slice.getSource(), outer);
}

Value Serializer::emitIsInRange(Builder &b, Operation *access) {
  Value buffer = getBuffer(getArrayOperand(access).get());
  Value isInRange = b.boolean(true);
  for (auto [dim, index] : llvm::enumerate(getIndices(access)))
    isInRange = b.bitAnd(
        b.less(index, b.createOrFold<memref::DimOp>(buffer, dim)), isInRange);
  return isInRange;
}

static TypedAttr getPoison(Type type) {
  if (auto real = dyn_cast<FloatType>(type))
    return FloatAttr::get(type, APFloat::getNaN(real.getFloatSemantics()));
  return IntegerAttr::get(
      type, APInt::getSplat(type.getIntOrFloatBitWidth(), APInt(8, 0x55)));
}

void Serializer::emitTile(Builder &b, Value tile) {
  auto type = cast<ShapedType>(tile.getType());
  buffers[tile] = allocate(type.getShape(), type.getElementType());
  fill(b, buffers[tile], b.constant(getPoison(type.getElementType())));
}

void Serializer::emit(Builder &b, LoadOp load) {
  Value pad = b.constant(load.getPad().value_or(b.getZeroAttr(load.getType())));
  auto body = [&]() -> SmallVector<Value> {
    return {read(b, load.getArray(), load.getIndices())};
  };
  load.replaceAllUsesWith(b.when(emitIsInRange(b, load), body, pad).front());
}

void Serializer::emit(Builder &b, StoreOp store) {
  b.when(emitIsInRange(b, store), [&] {
    memref::StoreOp::create(b, store.getValue(), getBuffer(store.getArray()),
                            store.getIndices());
  });
}

void Serializer::emit(Builder &b, AtomicOp atomic) {
  Value zero = b.zero(atomic.getType());
  bool flushes = getChip(atomic).flushesAtomicSums &&
                 atomic.getType().isF32() &&
                 atomic.getCombiner() == Combiner::Add &&
                 isTensorType(atomic.getArray().getType());
  auto body = [&]() -> SmallVector<Value> {
    return {emitUpdate(b, atomic.getCombiner(), atomic.getValue(),
                       getBuffer(atomic.getArray()), atomic.getIndices(),
                       flushes)};
  };
  atomic.replaceAllUsesWith(
      b.when(emitIsInRange(b, atomic), body, zero).front());
}

static void inlineBody(tile::Builder &b, Operation *op, ValueRange arguments) {
  IRRewriter(b).inlineBlockBefore(&op->getRegion(0).front(), b.getBlock(),
                                  b.getInsertionPoint(), arguments);
}

void Serializer::emit(Builder &b, ParallelOp loop) {
  emitNest(b, loop.getExtents(),
           [&](ValueRange at) { inlineBody(b, loop, at); });
}

void Serializer::emit(Builder &b, LaunchOp) {
  for (SliceOp slice : collect<SliceOp>(launch))
    slice.erase();
  for (Value tile : buffers.keys())
    tile.getDefiningOp()->erase();
  b.when(b.equal(HostBuilder(launch).getStatus(), 0), [&] {
    emitNest(b, getReversed(launch.getGrid()),
             [&](ValueRange at) { inlineBody(b, launch, getReversed(at)); });
  });
}

void Serializer::lower(Operation *op) {
  Builder b(op);
  TypeSwitch<Operation *>(op)
      .Case<SharedOp, FragmentOp>([&](auto tile) { emitTile(b, tile); })
      .Case([](FenceOp fence) { fence.erase(); })
      .Case([](PipelinedOp loop) { replaceByPlainLoop(loop); })
      .Case<PrintOp, AssertOp, AssumeOp>([&](auto) {
        emitDebugOp(b, op, op->getOperands());
        op->erase();
      })
      .Case<LoadOp, StoreOp, AtomicOp, GemmOp, ReduceOp, ScanOp, ParallelOp,
            LaunchOp>([&](auto known) {
        emit(b, known);
        op->erase();
      });
}

void Serializer::run() {
  SmallVector<Operation *> ops = collect<Operation *>(launch);
  if (isObserved) {
    Builder b(launch.getLoc(), launch.getBody(), launch.getBody()->begin());
    terms = allocate({}, b.getIndexType());
    memref::StoreOp::create(b, b.index(0), terms, ValueRange());
  }
  for (Operation *op : ops)
    lower(op);
}
