//===- ExpandGemms.cpp - Mixed, sparse and scaled gemms as plain ones -----===//

#include "Tile/Analysis/Names.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Allocations.h"
#include "Tile/Transforms/Utils/Copies.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"
#include <numeric>

namespace mlir::tile {
#define GEN_PASS_DEF_EXPANDGEMMSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// A plain gemm with the options of `variant`.
template <typename Op>
static GemmOp emitGemm(tile::Builder &b, Op variant, Value left, Value right,
                       Value sum) {
  auto gemm = GemmOp::create(b, left, right, sum, variant.getTransposeA(),
                             variant.getTransposeB());
  gemm.setTf32(variant.getTf32());
  gemm.setPolicyAttr(variant.getPolicyAttr());
  return gemm;
}

static Value loadAt(tile::Builder &b, Value matrix, Value row, Value column,
                    bool isTransposed) {
  return LoadOp::create(b, matrix,
                        isTransposed ? ValueRange{column, row}
                                     : ValueRange{row, column});
}

/// The element of the dense operand at `row` and `k`.
static Value emitDenseElement(tile::Builder &b, SparseGemmOp op, Value row,
                              Value k) {
  constexpr int64_t kPositionBits = 2;
  int64_t size = op.getGroupSize();
  int64_t groupsPerWord =
      getElementBits(op.getMetadata().getType()) / SparseGemmOp::kGroupBits;
  Value group = b.div(k, size);
  Value word = loadAt(b, op.getMetadata(), row, b.div(group, groupsPerWord),
                      op.getTransposeMetadata());
  Value shift = b.mul(b.rem(group, groupsPerWord), SparseGemmOp::kGroupBits);
  Value bits = b.shiftRight(word, b.castIndex(shift, word.getType()));
  // An f32 takes the positions of two halves.
  Value position = b.castIndex(b.mul(b.rem(k, size), 4 / size), word.getType());

  Value element = b.zero(getElementTypeOrSelf(op.getA()));
  for (int64_t kept : llvm::seq(size / 2)) {
    Value value = loadAt(b, op.getA(), row, b.add(b.mul(group, size / 2), kept),
                         op.getTransposeA());
    Value own = b.bitAnd(b.shiftRight(bits, kPositionBits * kept),
                         (1 << kPositionBits) - 1);
    element = b.select(b.equal(own, position), value, element);
  }
  return element;
}

static void expand(SparseGemmOp op) {
  tile::Builder b(op);
  SmallVector<int64_t> shape = {
      op.getAccumulator().getType().getDimSize(0),
      op.getB().getType().getDimSize(op.getTransposeB())};
  Value dense = allocateFragment(op, op.getA().getLoc(), shape,
                                 getElementTypeOrSelf(op.getA()));
  b.parallel(shape, [&](ValueRange at) {
    StoreOp::create(b, emitDenseElement(b, op, at[0], at[1]), dense, at);
  });
  emitGemm(b, op, dense, op.getB(), op.getAccumulator()).setTransposeA(false);
  remarkMissed(op.getLoc(), topic::kGemm,
               "sparse gemm expands " + nameOf(op.getA()) +
                   " in registers, and uses dense instructions");
  op.erase();
}

/// The part of an operand from `first` on, along its dimension `kDim`.
static Value emitPart(tile::Builder &b, Value operand, int kDim, int64_t first,
                      int64_t length) {
  auto type = cast<ShapedType>(operand.getType());
  if (length == type.getDimSize(kDim))
    return operand;
  SmallVector<int64_t> shape(type.getShape());
  SmallVector<Value> origin(2, b.index(0));
  shape[kDim] = length;
  origin[kDim] = b.index(first);
  Type part = isa<SharedType>(type)
                  ? Type(SharedType::get(shape, type.getElementType()))
                  : FragmentType::get(shape, type.getElementType());
  return SliceOp::create(b, part, operand, origin, /*along=*/nullptr,
                         ValueRange());
}

static void expand(ScaledGemmOp op) {
  tile::Builder b(op);
  Value sum = op.getAccumulator();
  ArrayRef<int64_t> shape = op.getAccumulator().getType().getShape();
  int64_t k = op.getB().getType().getDimSize(op.getTransposeB());
  auto emitScale = [&](TypedValue<ShapedType> scales, int side, ValueRange at,
                       int64_t first) {
    ArrayRef<int64_t> blocks = scales.getType().getShape();
    Value scale =
        loadAt(b, scales, b.div(at[side], shape[side] / blocks[0]),
               b.index(first / (k / blocks[1])), /*isTransposed=*/false);
    return b.convertElements(scale, b.getF32Type());
  };

  Value partial = allocateFragment(op, sum.getLoc(), shape, b.getF32Type());
  int64_t step = std::gcd(k / op.getAScales().getType().getDimSize(1),
                          k / op.getBScales().getType().getDimSize(1));
  for (int64_t first = 0; first < k; first += step) {
    Value left = emitPart(b, op.getA(), !op.getTransposeA(), first, step);
    Value right = emitPart(b, op.getB(), op.getTransposeB(), first, step);
    emitGemm(b, op, left, right, partial).setClear(true);
    b.parallel(shape, [&](ValueRange at) {
      Value ofA = emitScale(op.getAScales(), 0, at, first);
      Value ofB = emitScale(op.getBScales(), 1, at, first);
      Value term =
          arith::MulFOp::create(b, LoadOp::create(b, partial, at), ofA);
      Value old = LoadOp::create(b, sum, at);
      StoreOp::create(b, b.multiplyAdd(term, ofB, old), sum, at);
    });
  }
  op.erase();
}

/// Converts the operands to their common type.
static LogicalResult widen(GemmOp gemm) {
  Type common = findCommonType(gemm.getA(), gemm.getB());
  auto fitsTf32 = [](ShapedType type) {
    return isa<FloatType>(type.getElementType()) && getElementBits(type) <= 16;
  };
  if (common.isF32() && fitsTf32(gemm.getA().getType()) &&
      fitsTf32(gemm.getB().getType()))
    gemm.setTf32(true);
  for (OpOperand *operand : {&gemm.getAMutable(), &gemm.getBMutable()}) {
    Value tile = operand->get();
    auto type = cast<ShapedType>(tile.getType());
    if (type.getElementType() == common)
      continue;
    std::string reason =
        llvm::formatv("{0} holds {1}, and is multiplied as {2}", nameOf(tile),
                      type.getElementType(), common);
    if (failed(refuseCopyIfAsync(gemm, reason)))
      return failure();
    // Every instruction can take an M x K operand in registers.
    bool isInRegisters =
        operand == &gemm.getAMutable() && !gemm.getTransposeA();
    Value wide =
        isInRegisters
            ? allocateFragment(gemm, tile.getLoc(), type.getShape(), common)
            : allocateShared(gemm->getParentOfType<LaunchOp>(), tile.getLoc(),
                             type.getShape(), common);
    tile::Builder b(gemm);
    CopyOp::create(b, tile, wide);
    operand->set(wide);
    remarkMissed(gemm.getLoc(), topic::kGemm,
                 "gemm converts an operand first, because " + reason);
  }
  return success();
}

static LogicalResult expandGemms(LaunchOp launch) {
  for (SparseGemmOp op : collect<SparseGemmOp>(launch))
    expand(op);
  for (ScaledGemmOp op : collect<ScaledGemmOp>(launch))
    expand(op);
  return success(llvm::all_of(collect<GemmOp>(launch), [](GemmOp gemm) {
    return succeeded(widen(gemm));
  }));
}

namespace {
struct ExpandGemmsPass : tile::impl::ExpandGemmsPassBase<ExpandGemmsPass> {
  void runOnOperation() override {
    if (failed(
            forEachLaunch(getOperation(), Progress::Specialized, expandGemms)))
      signalPassFailure();
  }
};
} // namespace
