//===- FoldViews.cpp - Slices and views as arithmetic on indices ----------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/Integers.h"
#include "Tile/Analysis/LiveRanges.h"
#include "Tile/Analysis/Names.h"
#include "Tile/Analysis/Slices.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Allocations.h"
#include "Tile/Transforms/Utils/Copies.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace mlir::tile {
#define GEN_PASS_DEF_FOLDVIEWSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static bool isView(Value tile) {
  return isa_and_present<SliceOp, ViewOp>(tile.getDefiningOp());
}

static Value getSource(Value view) {
  return view.getDefiningOp<ViewLikeOpInterface>().getViewSource();
}

/// The narrowest element on the way from `tile` to its allocation, in bits.
static int64_t getUnitBits(Value tile) {
  int64_t own = getElementBits(tile.getType());
  return isView(tile) ? std::min(own, getUnitBits(getSource(tile))) : own;
}

/// A new tile of the same kind as `tile`, for `user`.
static Value allocateLike(Operation *user, Value tile, ArrayRef<int64_t> shape,
                          Type element) {
  if (isa<SharedType>(tile.getType()))
    return allocateShared(user->getParentOfType<LaunchOp>(), tile.getLoc(),
                          shape, element);
  return allocateFragment(user, tile.getLoc(), shape, element);
}

//===----------------------------------------------------------------------===//
// Ops on whole tiles
//===----------------------------------------------------------------------===//

/// Two threads cannot write parts of one element. So a tile that is written
/// through narrower elements is allocated in the narrower type, and its own
/// type becomes a view.
static void narrowAllocation(Operation *allocation) {
  Value tile = allocation->getResult(0);
  auto type = cast<ShapedType>(tile.getType());
  int64_t bits = getElementBits(type);
  for (Operation *user : getTileUsers(tile))
    for (Value operand : user->getOperands())
      if (Memory::of(operand).root == tile &&
          hasEffect<MemoryEffects::Write>(user, operand))
        bits = std::min(bits, getUnitBits(operand));
  if (bits == getElementBits(type))
    return;

  tile::Builder b(allocation);
  SmallVector<int64_t> shape(type.getShape());
  shape.back() *= getElementBits(type) / bits;
  Value narrow = allocateLike(allocation, tile, shape, b.getIntegerType(bits));
  tile.replaceAllUsesWith(ViewOp::create(b, type, narrow, ValueRange()));
  allocation->erase();
}

static void workOnCopy(OpOperand &operand, bool isRead, bool isWritten) {
  Value view = operand.get();
  auto type = cast<ShapedType>(view.getType());
  Value copy = allocateLike(operand.getOwner(), view, type.getShape(),
                            type.getElementType());
  tile::Builder b(operand.getOwner());
  if (isRead)
    expandToLoop(CopyOp::create(b, view, copy));
  b.setInsertionPointAfter(operand.getOwner());
  if (isWritten)
    expandToLoop(CopyOp::create(b, copy, view));
  operand.set(copy);
}

/// Gives the operand's owner its own clone of the view, and says why it cannot
/// use the view in place, or nothing.
static std::string keepInPlace(OpOperand &operand) {
  Operation *own =
      OpBuilder(operand.getOwner()).clone(*operand.get().getDefiningOp());
  operand.set(own->getResult(0));
  return findSliceObstacle(own);
}

static LogicalResult detachFromViews(CopyOp copy) {
  if (takesSlices(copy)) {
    std::string obstacle = keepInPlace(copy.getDestMutable());
    if (obstacle.empty())
      return success();
    if (failed(refuseIfMulticast(copy, obstacle)))
      return failure();
    remarkMissed(copy.getLoc(), topic::kSlices,
                 "copy does not use TMA to fill its tile, because " + obstacle);
  }
  if (Memory::of(copy.getSource()) == Memory::of(copy.getDest()))
    workOnCopy(copy.getSourceMutable(), /*isRead=*/true, /*isWritten=*/false);
  expandToLoop(copy);
  return success();
}

static LogicalResult detachFromViews(Operation *op) {
  SmallVector<MemoryEffects::EffectInstance> effects;
  cast<MemoryEffectOpInterface>(op).getEffects(effects);
  auto gemm = dyn_cast<GemmOp>(op);
  for (OpOperand &operand : op->getOpOperands()) {
    auto has = [&](MemoryEffects::Effect *kind) {
      return llvm::any_of(effects, [&](const auto &effect) {
        return effect.getEffect() == kind &&
               effect.template getEffectValue<OpOperand *>() == &operand;
      });
    };
    bool isWritten = has(MemoryEffects::Write::get());
    if (!isView(operand.get()))
      continue;
    if (gemm) {
      std::string obstacle =
          isWritten ? "it accumulates in a view of " + nameOf(operand.get())
                    : keepInPlace(operand);
      if (obstacle.empty())
        continue;
      if (failed(refuseCopyIfAsync(gemm, obstacle)))
        return failure();
      if (isa<SharedType>(operand.get().getType()))
        remarkMissed(gemm.getLoc(), topic::kSlices,
                     "gemm reads a copy of its operand, because " + obstacle);
    }
    workOnCopy(operand, has(MemoryEffects::Read::get()), isWritten);
  }
  return success();
}

//===----------------------------------------------------------------------===//
// Single elements
//===----------------------------------------------------------------------===//

namespace {
/// The position in the allocation of one unit of a view's element. A unit has
/// the bits of the narrowest element type among the views.
struct Place {
  Place(tile::Builder &b, Operation *access, int64_t unitBits, int64_t unit)
      : tile(getArrayOperand(access).get()), indices(getIndices(access)),
        part(b.index(unit)), isInRange(b.boolean(true)) {
    for (; isView(tile); tile = getSource(tile)) {
      checkRange(b);
      if (auto slice = tile.getDefiningOp<SliceOp>())
        leave(b, slice);
      else
        leave(b, tile.getDefiningOp<ViewOp>(), unitBits);
    }
    // An index outside any view must also fall outside the allocation.
    indices.front() = b.select(isInRange, indices.front(), b.index(-1));
    checkRange(b);
  }

  void checkRange(tile::Builder &b) {
    for (auto [index, extent] :
         llvm::zip_equal(indices, cast<ShapedType>(tile.getType()).getShape()))
      if (!IntegerAnalysis(&*b.getInsertionPoint(), Trust::Checked)
               .isBelow(index, extent))
        isInRange = b.bitAnd(b.less(index, extent), isInRange);
  }

  void leave(tile::Builder &b, SliceOp slice) {
    SmallVector<Value> outer = slice.getOrigin();
    for (auto [dim, index] : llvm::zip_equal(slice.getSourceDims(), indices))
      outer[dim] = b.add(index, outer[dim]);
    indices = outer;
  }

  void leave(tile::Builder &b, ViewOp view, int64_t unitBits) {
    ShapedType from = view.getType();
    ShapedType to = view.getSource().getType();
    // Leading dimensions that agree keep their indices.
    size_t same = 0;
    while (same + 1 < std::min(from.getShape().size(), to.getShape().size()) &&
           from.getDimSize(same) == to.getDimSize(same))
      ++same;
    Value number = b.linearize(ArrayRef(indices).drop_front(same),
                               from.getShape().drop_front(same));
    number = b.add(b.mul(number, getElementBits(from) / unitBits), part);
    int64_t parts = getElementBits(to) / unitBits;
    part = b.rem(number, parts);
    indices.truncate(same);
    indices.append(
        b.delinearize(b.div(number, parts), to.getShape().drop_front(same)));
  }

  Value tile;
  SmallVector<Value> indices;
  /// Which unit of the element.
  Value part;
  Value isInRange;
};
} // namespace

static Type getBitsType(Type type) {
  return IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth());
}

/// The unit at the index `part` of an element.
static Value extractUnit(tile::Builder &b, Value element, Value part,
                         int64_t unitBits) {
  Value bits = b.bitcast(element, getBitsType(element.getType()));
  Value shift = b.castIndex(b.mul(part, unitBits), bits.getType());
  return b.convertElements(b.apply<arith::ShRUIOp>(bits, shift),
                           b.getIntegerType(unitBits));
}

static void foldInUnits(LoadOp load, int64_t unitBits) {
  tile::Builder b(load);
  Type type = getBitsType(load.getType());
  Value bits = b.zero(type);
  Value isInRange = b.boolean(true);
  for (int64_t unit :
       llvm::seq(getElementBits(getArrayType(load)) / unitBits)) {
    Place place(b, load, unitBits, unit);
    Value piece = extractUnit(b, LoadOp::create(b, place.tile, place.indices),
                              place.part, unitBits);
    if (piece.getType() != type)
      piece = arith::ExtUIOp::create(b, type, piece);
    bits = b.apply<arith::OrIOp>(b.apply<arith::ShLIOp>(piece, unitBits * unit),
                                 bits);
    isInRange = b.bitAnd(place.isInRange, isInRange);
  }
  Value value = b.bitcast(bits, load.getType());
  if (TypedAttr pad = load.getPadAttr())
    value = b.select(isInRange, value, b.constant(pad));
  load.replaceAllUsesWith(value);
  load.erase();
}

static void foldInUnits(StoreOp store, int64_t unitBits) {
  tile::Builder b(store);
  for (int64_t unit :
       llvm::seq(getElementBits(getArrayType(store)) / unitBits)) {
    Place place(b, store, unitBits, unit);
    Value piece = extractUnit(b, store.getValue(), b.index(unit), unitBits);
    Type element = cast<ShapedType>(place.tile.getType()).getElementType();
    StoreOp::create(b, b.bitcast(piece, element), place.tile, place.indices);
  }
  store.erase();
}

static LogicalResult foldAccess(Operation *access) {
  Value view = getArrayOperand(access).get();
  auto whole = cast<ShapedType>(Memory::of(view).root.getType());
  int64_t unitBits = getUnitBits(view);
  if (whole.getElementType() == getArrayType(access).getElementType() &&
      unitBits == getElementBits(whole)) {
    tile::Builder b(access);
    Place place(b, access, unitBits, 0);
    getArrayOperand(access).set(place.tile);
    getIndexOperands(access).assign(place.indices);
  } else if (auto load = dyn_cast<LoadOp>(access)) {
    foldInUnits(load, unitBits);
  } else if (auto store = dyn_cast<StoreOp>(access)) {
    foldInUnits(store, unitBits);
  } else {
    return access->emitOpError(
        "needs a tile that is allocated in the type of the update, and is "
        "written through no narrower view");
  }
  return success();
}

static LogicalResult foldViews(LaunchOp launch) {
  auto usesView = [](Operation *op) {
    return !isa<SliceOp, ViewOp>(op) && llvm::any_of(op->getOperands(), isView);
  };
  for (SliceOp slice : collect<SliceOp>(launch))
    if (slice.getType() == slice.getSource().getType() &&
        llvm::all_of(slice.getOrigin(), isZeroInteger))
      slice.replaceAllUsesWith(slice.getSource());
  for (Operation *op : collect<Operation *>(launch))
    if (isa<SharedOp, FragmentOp>(op))
      narrowAllocation(op);
  for (Operation *op : collect<Operation *>(launch)) {
    if (!usesView(op) || isElementAccess(op))
      continue;
    if (auto fill = dyn_cast<FillOp>(op))
      expandToLoop(fill);
    else if (auto copy = dyn_cast<CopyOp>(op);
             failed(copy ? detachFromViews(copy) : detachFromViews(op)))
      return failure();
  }
  for (Operation *op : collect<Operation *>(launch))
    if (usesView(op) && isElementAccess(op) && failed(foldAccess(op)))
      return failure();
  SmallVector<Operation *> ops = collect<Operation *>(launch);
  for (Operation *op : llvm::reverse(ops))
    if (isa<SliceOp, ViewOp>(op) && op->use_empty())
      op->erase();
  return success();
}

namespace {
struct FoldViewsPass : tile::impl::FoldViewsPassBase<FoldViewsPass> {
  void runOnOperation() override {
    if (failed(forEachLaunch(getOperation(), Progress::Specialized, foldViews)))
      signalPassFailure();
  }
};
} // namespace
