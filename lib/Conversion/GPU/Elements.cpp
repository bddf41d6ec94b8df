//===- Elements.cpp - Loads and stores of memory by one thread ------------===//

#include "Elements.h"

#include "BoundsTests.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Conversion/Common/Storage.h"
#include "Tile/Dialect/Internals.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tile;

static Value emitSize(tile::Builder &b, Value array, size_t dim) {
  int64_t size = cast<ShapedType>(array.getType()).getShape()[dim];
  return ShapedType::isStatic(size) ? b.index(size)
                                    : memref::DimOp::create(b, array, dim);
}

static bool isMarked(Operation *access, StringRef mark, size_t dim) {
  auto dims = access->getAttrOfType<IntegerAttr>(mark);
  return dims && dims.getValue()[dim];
}

Value tile::emitGuard(Builder &b, const Run &run) {
  Value array = run.array;
  Value guard = b.boolean(true);
  IntegerAnalysis integers(run.origin, getTrustForBounds(run.origin));
  for (auto [dim, size] :
       llvm::enumerate(cast<ShapedType>(array.getType()).getShape())) {
    if (run.origin->hasAttr(kInRangeAttr)
            ? isMarked(run.origin, kInRangeAttr, dim)
            : integers.isBelow(getIndices(run.origin)[dim], size))
      continue;
    Type type = isMarked(run.origin, kNarrowTestAttr, dim)
                    ? Type(b.getI32Type())
                    : b.getIndexType();
    Value index = b.castIndex(run.indices[dim], type);
    Value limit = b.castIndex(emitSize(b, array, dim), type);
    guard = b.bitAnd(b.less(index, limit), guard);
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

Value tile::emitFits(Builder &b, const Run &run, int64_t length) {
  return b.less(b.add(run.indices.back(), length - 1),
                emitSize(b, run.array, run.indices.size() - 1));
}

static Value emitAddress(tile::Builder &b, const Run &run) {
  tile::Builder::Placement tensor = b.locate(run.array);
  Value offset = b.index(0);
  for (auto [index, stride] : llvm::zip_equal(run.indices, tensor.strides))
    offset = b.add(offset, b.mul(index, stride));
  return b.add(tensor.address, b.mul(offset, bytesOf(run.array.getType(), 1)));
}

Value tile::emitIsAligned(Builder &b, const Run &run, int64_t length) {
  return b.equal(
      b.rem(emitAddress(b, run), bytesOf(run.array.getType(), length)), 0);
}

Value tile::emitLoad(Builder &b, const Run &run, int64_t length) {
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
  return b.when(guard, read, b.constant(pad)).front();
}

static void emitStore(tile::Builder &b, const Run &run, ValueRange elements) {
  auto [memory, indices] = locate(b, run);
  if (elements.size() == 1)
    memref::StoreOp::create(b, elements.front(), memory, indices);
  else
    vector::StoreOp::create(
        b, emitVector(b, elements), memory, indices, /*nontemporal=*/false,
        llvm::Align(bytesOf(memory.getType(), std::ssize(elements))));
}

/// `memref` has no atomic on vectors.
static void emitVectorSum(tile::Builder &b, const Run &run, ValueRange terms) {
  auto global = LLVM::LLVMPointerType::get(b.getContext(), /*addressSpace=*/1);
  Value pointer = LLVM::IntToPtrOp::create(
      b, global, b.castIndex(emitAddress(b, run), b.getI64Type()));
  LLVM::AtomicRMWOp::create(b, LLVM::AtomicBinOp::fadd, pointer,
                            emitVector(b, terms),
                            LLVM::AtomicOrdering::monotonic);
}

Value tile::emitWrite(Builder &b, const Run &run, ValueRange elements) {
  Value guard = emitGuard(b, run);
  auto atomic = dyn_cast<AtomicOp>(run.origin);
  if (!atomic || elements.size() > 1) {
    b.when(guard,
           [&] { (atomic ? emitVectorSum : emitStore)(b, run, elements); });
    return {};
  }
  Value operand = elements.front();
  auto update = [&]() -> SmallVector<Value> {
    auto [memory, indices] = locate(b, run);
    arith::AtomicRMWKind kind =
        getKind(atomic.getCombiner(), operand.getType());
    return {memref::AtomicRMWOp::create(b, kind, operand, memory, indices)};
  };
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
