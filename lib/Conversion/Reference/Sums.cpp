//===- Sums.cpp - Gemms, reductions and scans in one order ----------------===//

#include "Serializer.h"
#include "Tile/Analysis/Gemms.h"
#include "Tile/Conversion/Passes.h"
#include "Tile/Dialect/Internals.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::tile;

void Serializer::callObserver(Builder &b, StringRef name,
                              ValueRange arguments) {
  auto module = launch->getParentOfType<ModuleOp>();
  if (!module.lookupSymbol(name)) {
    auto top = OpBuilder::atBlockBegin(module.getBody());
    func::FuncOp::create(top, module.getLoc(), name,
                         b.getFunctionType(arguments.getTypes(), {}))
        .setPrivate();
  }
  func::CallOp::create(b, name, TypeRange(), arguments);
}

void Serializer::observeGemm(Builder &b, GemmOp gemm, ValueRange matrices) {
  Value count =
      b.add(memref::LoadOp::create(b, terms, ValueRange()), gemm.getK());
  memref::StoreOp::create(b, count, terms, ValueRange());
  SmallVector<Value> arguments;
  for (Value matrix : matrices)
    arguments.push_back(
        memref::ExtractAlignedPointerAsIndexOp::create(b, matrix));
  SumPrecision precision = SumPrecision::of(gemm);
  arguments.append({b.index(gemm.getM()), b.index(gemm.getN()),
                    b.index(gemm.getK()), count, b.index(precision.bits),
                    b.index(precision.maxTerms), b.index(gemm.getTf32())});
  callObserver(b, kGemmObserver, arguments);
}

static Value emitFlushed(tile::Builder &b, Value number) {
  Value isSubnormal = arith::CmpFOp::create(
      b, arith::CmpFPredicate::OLT, math::AbsFOp::create(b, number),
      b.constant(b.getF32FloatAttr(std::numeric_limits<float>::min())));
  return b.select(isSubnormal,
                  math::CopySignOp::create(b, b.zero(b.getF32Type()), number),
                  number);
}

Value Serializer::emitUpdate(Builder &b, Combiner combiner, Value term,
                             Value buffer, ValueRange indices, bool flushes) {
  Value old = memref::LoadOp::create(b, buffer, indices);
  auto pass = [&](Value each) { return flushes ? emitFlushed(b, each) : each; };
  Value start = pass(old);
  Value result = pass(b.combine(combiner, start, pass(term)));
  memref::StoreOp::create(b, result, buffer, indices);
  if (!isObserved || combiner != Combiner::Add || term.getType().isInteger())
    return old;

  auto parts = memref::ExtractStridedMetadataOp::create(b, buffer);
  Value offset = parts.getOffset();
  for (auto [index, stride] : llvm::zip_equal(indices, parts.getStrides()))
    offset = b.add(offset, b.mul(index, stride));
  SmallVector<Value> arguments = {
      b.add(memref::ExtractAlignedPointerAsIndexOp::create(b, buffer),
            b.mul(offset, getAddressUnit(buffer.getType())))};
  for (Value number : {old, term, result})
    arguments.push_back(b.convertElements(number, b.getF32Type()));
  arguments.push_back(
      b.index(cast<FloatType>(term.getType()).getFPMantissaWidth()));
  callObserver(b, kTermObserver, arguments);
  return old;
}

/// An untransposed copy of a matrix, in `type`.
Value Serializer::emitWidened(Builder &b, Value tile, bool transpose,
                              Type type) {
  ArrayRef<int64_t> shape = cast<ShapedType>(tile.getType()).getShape();
  SmallVector<int64_t> plain = {shape[transpose], shape[!transpose]};
  Value wide = allocate(plain, type);
  emitNest(b, plain, [&](ValueRange at) {
    Value element = read(b, tile, {at[transpose], at[!transpose]});
    memref::StoreOp::create(b, b.convertElements(element, type), wide, at);
  });
  return wide;
}

void Serializer::emit(Builder &b, GemmOp gemm) {
  Type type = getWorkingType(gemm.getAccumulator().getType());
  Value left = emitWidened(b, gemm.getA(), gemm.getTransposeA(), type);
  Value right = emitWidened(b, gemm.getB(), gemm.getTransposeB(), type);
  Value accumulator = getBuffer(gemm.getAccumulator());
  bool isNarrow = type != gemm.getSumType();
  Value sum = isNarrow ? emitWidened(b, gemm.getAccumulator(), false, type)
                       : accumulator;
  if (gemm.getClear() || gemm.getClearIf())
    b.when(gemm.getClear() ? b.boolean(true) : gemm.getClearIf(),
           [&] { fill(b, sum, b.zero(type)); });
  if (isObserved && !type.isInteger())
    observeGemm(b, gemm, {left, right, sum});

  emitNest(b, {gemm.getM(), gemm.getK(), gemm.getN()}, [&](ValueRange at) {
    auto [i, k, j] = std::tuple(at[0], at[1], at[2]);
    Value factor = read(b, left, {i, k});
    Value other = read(b, right, {k, j});
    Value total = b.multiplyAdd(factor, other, read(b, sum, {i, j}));
    memref::StoreOp::create(b, total, sum, ValueRange{i, j});
  });
  if (isNarrow)
    emitNest(b, {gemm.getM(), gemm.getN()}, [&](ValueRange at) {
      memref::StoreOp::create(
          b, b.convertElements(read(b, sum, at), gemm.getSumType()),
          accumulator, at);
    });
}

void Serializer::emit(Builder &b, ReduceOp reduce) {
  ShapedType source = reduce.getSource().getType();
  ShapedType dest = reduce.getDest().getType();
  Type type = getWorkingType(dest);
  Value total = allocate({}, type);
  emitNest(b, dest.getShape(), [&](ValueRange at) {
    Value start = reduce.getClear()
                      ? b.identity(reduce.getCombiner(), type)
                      : b.convertElements(read(b, reduce.getDest(), at), type);
    memref::StoreOp::create(b, start, total, ValueRange());
    SmallVector<Value> from(source.getRank());
    for (auto [dim, index] : llvm::zip_equal(reduce.getKeptDims(), at))
      if (dim != FragmentLayout::kNoDim)
        from[dim] = index;
    b.repeat(b.index(source.getDimSize(reduce.getDim())), [&](Value position) {
      from[reduce.getDim()] = position;
      Value term = b.prepareTerm(read(b, reduce.getSource(), from), type,
                                 reduce.getAbs());
      emitUpdate(b, reduce.getCombiner(), term, total, {});
    });
    memref::StoreOp::create(
        b, b.convertElements(read(b, total, {}), dest.getElementType()),
        getBuffer(reduce.getDest()), at);
  });
}

void Serializer::emit(Builder &b, ScanOp scan) {
  ShapedType dest = scan.getDest().getType();
  Type type = getWorkingType(dest);
  Value total = allocate({}, type);
  SmallVector<int64_t> lines(dest.getShape());
  int64_t length = std::exchange(lines[scan.getDim()], 1);
  emitNest(b, lines, [&](ValueRange line) {
    memref::StoreOp::create(b, b.identity(scan.getCombiner(), type), total,
                            ValueRange());
    b.repeat(b.index(length), [&](Value step) {
      SmallVector<Value> at = line;
      at[scan.getDim()] =
          scan.getReverse() ? b.sub(b.index(length - 1), step) : step;
      Value term = b.convertElements(read(b, scan.getSource(), at), type);
      emitUpdate(b, scan.getCombiner(), term, total, {});
      memref::StoreOp::create(
          b, b.convertElements(read(b, total, {}), dest.getElementType()),
          getBuffer(scan.getDest()), at);
    });
  });
}
