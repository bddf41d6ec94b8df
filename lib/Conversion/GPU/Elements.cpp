//===- Elements.cpp - Loads and stores of memory by one thread ------------===//

#include "Elements.h"

#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/Integers.h"
#include "Tile/Conversion/Common/Storage.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tile;

static Value emitSize(tile::Builder &b, Value array, size_t dim) {
  int64_t size = cast<ShapedType>(array.getType()).getShape()[dim];
  return ShapedType::isStatic(size) ? b.index(size)
                                    : memref::DimOp::create(b, array, dim);
}

Value tile::emitGuard(Builder &b, const Run &run) {
  Value array = run.array;
  Value guard = b.boolean(true);
  IntegerAnalysis integers(run.origin, isa<LoadOp>(run.origin)
                                           ? Trust::Assumptions
                                           : Trust::Checked);
  for (auto [dim, size] :
       llvm::enumerate(cast<ShapedType>(array.getType()).getShape())) {
    if (integers.isBelow(getIndices(run.origin)[dim], size))
      continue;
    guard = b.bitAnd(b.less(run.indices[dim], emitSize(b, array, dim)), guard);
  }
  // The indices of a thread that takes no part may be poison, which `and`
  // passes on.
  return b.select(run.isActive, guard, b.boolean(false));
}

/// The memref that holds the run, and the run's indices in it.
static std::pair<Value, SmallVector<Value>> locate(tile::Builder &b,
                                                   const Run &run) {
  Value array = run.array;
  auto shared = dyn_cast<SharedType>(array.getType());
  if (!shared)
    return {array, run.indices};
  auto coordinates = llvm::map_to_vector(
      run.indices, [&](Value index) { return b.toI32(index); });
  return {getStorage(b, array),
          {emitSharedIndex(b, shared, coordinates, run.least)}};
}

SmallVector<Value> tile::emitLoad(Builder &b, const Run &run, int64_t length) {
  auto load = cast<LoadOp>(run.origin);
  TypedAttr pad = load.getPad().value_or(b.getZeroAttr(load.getType()));
  auto vectorType = VectorType::get(length, load.getType());
  if (length > 1)
    pad = DenseElementsAttr::get(vectorType, Attribute(pad));

  auto read = [&]() -> SmallVector<Value> {
    auto [memory, indices] = locate(b, run);
    return {loadRun(b, memory, indices, length)};
  };
  Value guard = emitGuard(b, run);
  return emitElements(b, b.when(guard, read, b.constant(pad)).front());
}

void tile::emitStore(Builder &b, const Run &run, ValueRange elements) {
  Value guard = emitGuard(b, run);
  // A run that is aligned only by assumption could cross the tensor's end.
  Value array = run.array;
  int64_t length = std::ssize(elements);
  if (length > 1 && isa<MemRefType>(array.getType()) &&
      RunShape::of(run.origin, Trust::Checked).length < length) {
    Value last = b.add(run.indices.back(), length - 1);
    Value fits = b.less(last, emitSize(b, array, run.indices.size() - 1));
    guard = b.select(guard, fits, b.boolean(false));
  }
  b.when(guard, [&] {
    auto [memory, indices] = locate(b, run);
    if (elements.size() == 1) {
      memref::StoreOp::create(b, elements.front(), memory, indices);
      return;
    }
    vector::StoreOp::create(
        b, emitVector(b, elements), memory, indices, /*nontemporal=*/false,
        llvm::Align(bytesOf(memory.getType(), std::ssize(elements))));
  });
}

Value tile::emitAtomic(Builder &b, const Run &run, Value operand) {
  auto update = [&]() -> SmallVector<Value> {
    auto [memory, indices] = locate(b, run);
    arith::AtomicRMWKind kind =
        getKind(cast<AtomicOp>(run.origin).getCombiner(), operand.getType());
    return {memref::AtomicRMWOp::create(b, kind, operand, memory, indices)};
  };
  Value guard = emitGuard(b, run);
  return b.when(guard, update, b.zero(operand.getType())).front();
}

void tile::emitAsyncCopy(Builder &b, const Run &from, const Run &to,
                         int64_t length) {
  b.when(emitGuard(b, to), [&] {
    auto [memory, indices] = locate(b, to);
    Value isInRange = emitGuard(b, from);
    AsyncCopyOp::create(b, from.array, from.indices, memory, indices, isInRange,
                        length);
  });
}
