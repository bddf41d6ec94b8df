//===- PackElements.cpp - Elements of four bits ---------------------------===//

#include "Locals.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/Integers.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Remarks.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Allocations.h"
#include "Tile/Transforms/Utils/Copies.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::tile {
#define GEN_PASS_DEF_PACKELEMENTSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static constexpr int64_t kBits = 4;
static constexpr int64_t kMask = 15;

static bool isOfPacked(Type type) {
  return isPacked(getElementTypeOrSelf(type));
}
static bool isPackedTensor(Type type) {
  return isa<MemRefType>(type) && isOfPacked(type);
}

//===----------------------------------------------------------------------===//
// Conversions of f4E2M1FN
//===----------------------------------------------------------------------===//

/// The three bits of its size go to the low end of an f32's exponent, and are
/// then scaled by the difference of the biases.
static Value emitWidened(tile::Builder &b, Value value) {
  Value bits = b.resize(b.bitcast(value, b.getI4Type()), 32);
  Value word = b.bitOr(b.shiftLeft(b.bitAnd(bits, 7), 22),
                       b.shiftLeft(b.bitAnd(bits, 8), 28));
  return arith::MulFOp::create(b, b.bitcast(word, b.getF32Type()),
                               b.constant(b.getF32FloatAttr(0x1p126F)));
}

/// It counts the midpoints below the size. A tie goes to the even code, and NaN
/// becomes the largest number, as in PTX.
static Value emitNarrowed(tile::Builder &b, Value value, Type type) {
  using enum arith::CmpFPredicate;
  constexpr std::array kMidpoints = {0.25F, 0.75F, 1.25F, 1.75F,
                                     2.5F,  3.5F,  5.0F};
  Value size = math::AbsFOp::create(b, value);
  Value sign = b.bitAnd(b.shiftRight(b.bitcast(value, b.getI32Type()), 28), 8);
  Value code = b.select(math::IsNaNOp::create(b, value), b.i32(0), sign);
  for (auto [below, midpoint] : llvm::enumerate(kMidpoints)) {
    Value isAbove =
        arith::CmpFOp::create(b, below % 2 == 0 ? UGT : UGE, size,
                              b.constant(b.getF32FloatAttr(midpoint)));
    code = b.add(code, b.resize(isAbove, 32));
  }
  return b.bitcast(b.resize(code, kBits), type);
}

static void expandConversion(Operation *op) {
  if (!isa<arith::ExtFOp, arith::TruncFOp, arith::SIToFPOp, arith::UIToFPOp>(
          op))
    return;
  tile::Builder b(op);
  Value from = op->getOperand(0);
  Type to = op->getResultTypes().front();
  if (isa<Float4E2M1FNType>(from.getType())) {
    IRRewriter(b).replaceOp(op, b.convertElements(emitWidened(b, from), to));
  } else if (isPacked(to)) {
    Value wide = isa<arith::UIToFPOp>(op)
                     ? arith::UIToFPOp::create(b, b.getF32Type(), from)
                     : b.convertElements(from, b.getF32Type());
    IRRewriter(b).replaceOp(op, emitNarrowed(b, wide, to));
  }
}

//===----------------------------------------------------------------------===//
// Accesses
//===----------------------------------------------------------------------===//

static Value emitByte(tile::Builder &b, Value element) {
  return b.resize(b.bitcast(element, b.getI4Type()), 8);
}

namespace {
/// Where an element of a packed tensor lies.
struct Nibble {
  Nibble(tile::Builder &b, ValueRange at) : indices(at) {
    shift = b.castIndex(b.mul(b.rem(at.back(), 2), kBits), b.getI8Type());
    // A negative index becomes a huge one, which is also out of range.
    indices.back() = b.div(at.back(), 2);
  }

  SmallVector<Value> indices;
  Value shift;
};

/// Runs two iterations of a loop's last variable side by side, so that their
/// stores to a packed tensor become one store of a byte.
class Pairing {
public:
  explicit Pairing(ParallelOp loop)
      : loop(loop), variable(loop.getBody()->getArguments().back()), b(loop) {}

  void run() {
    if (loop.getLayout() || loop.getExtents().back() % 2 != 0 ||
        !holdsPair(*loop.getBody()))
      return;
    SmallVector<int64_t> extents(loop.getExtents());
    extents.back() /= 2;
    b.parallel(extents, [&](ValueRange at) {
      for (auto [half, own] : llvm::enumerate(values)) {
        own.map(loop.getBody()->getArguments(), at);
        own.map(variable,
                b.add(b.mul(at.back(), 2), static_cast<int64_t>(half)));
      }
      emit(*loop.getBody());
    });
    loop.erase();
  }

private:
  bool isPair(Operation &op) const {
    auto store = dyn_cast<StoreOp>(op);
    if (!store || !isPackedTensor(store.getArray().getType()))
      return false;
    SlopeAnalysis slopes(store, variable, 2, Trust::Checked);
    return slopes.isContiguous(store.getIndices().back()) &&
           llvm::all_of(store.getIndices().drop_back(), [&](Value index) {
             return slopes.getSlope(index) == 0;
           });
  }

  /// Whether `op` is a branch or a loop through which both take one path.
  bool isShared(Operation &op) const {
    SlopeAnalysis slopes(&op, variable, 2, Trust::Checked);
    return isa<scf::IfOp, scf::ForOp>(op) && op.getNumResults() == 0 &&
           llvm::all_of(op.getOperands(),
                        [&](Value each) { return slopes.getSlope(each) == 0; });
  }

  bool holdsPair(Block &block) const {
    return llvm::any_of(block, [&](Operation &op) {
      return isPair(op) ||
             (isShared(op) &&
              llvm::any_of(op.getRegions(), [&](Region &region) {
                return !region.empty() && holdsPair(region.front());
              }));
    });
  }

  void emit(Block &block) {
    for (Operation &op : block) {
      b.setLoc(op.getLoc());
      if (isPair(op))
        emitPair(cast<StoreOp>(op));
      else if (isShared(op))
        emitShared(op);
      else if (op.hasTrait<OpTrait::IsTerminator>())
        b.clone(op);
      else
        for (IRMapping &own : values)
          b.clone(op, own);
    }
  }

  void emitShared(Operation &op) {
    Operation *copy = b.cloneWithoutRegions(op, values[0]);
    OpBuilder::InsertionGuard guard(b);
    for (auto [from, to] :
         llvm::zip_equal(op.getRegions(), copy->getRegions())) {
      if (from.empty())
        continue;
      Block *block = b.createBlock(&to);
      for (BlockArgument counter : from.getArguments()) {
        values[0].map(counter,
                      block->addArgument(counter.getType(), counter.getLoc()));
        values[1].map(counter, values[0].lookup(counter));
      }
      emit(from.front());
    }
  }

  void emitPair(StoreOp store) {
    Value low = emitByte(b, values[0].lookupOrDefault(store.getValue()));
    Value high = emitByte(b, values[1].lookupOrDefault(store.getValue()));
    auto at = llvm::map_to_vector(store.getIndices(), [&](Value index) {
      return values[0].lookupOrDefault(index);
    });
    Value byte = b.bitOr(low, b.shiftLeft(high, kBits));
    StoreOp::create(b, byte, values[0].lookupOrDefault(store.getArray()),
                    Nibble(b, at).indices);
  }

  ParallelOp loop;
  BlockArgument variable;
  tile::Builder b;
  std::array<IRMapping, 2> values;
};
} // namespace

static void rewrite(LoadOp load) {
  tile::Builder b(load);
  bool isTensor = isa<MemRefType>(load.getArray().getType());
  Nibble nibble(b, load.getIndices());
  TypedAttr pad;
  if (load.getPad()) {
    APInt bits =
        cast<IntegerAttr>(reinterpret(load.getPadAttr(), b.getI4Type()))
            .getValue();
    pad = b.getIntegerAttr(b.getI8Type(), APInt::getSplat(8, bits));
  }
  Value byte = LoadOp::create(
      b, b.getI8Type(), load.getArray(),
      isTensor ? ValueRange(nibble.indices) : load.getIndices(), pad);
  if (isTensor)
    byte = b.shiftRight(byte, nibble.shift);
  IRRewriter(b).replaceOp(load,
                          b.bitcast(b.resize(byte, kBits), load.getType()));
}

static void rewrite(StoreOp store) {
  tile::Builder b(store);
  Value byte = emitByte(b, store.getValue());
  if (!isa<MemRefType>(store.getArray().getType()))
    return store.getValueMutable().assign(byte);
  remarkMissed(store.getLoc(), topic::kUpdates,
               "this store of 4 bits takes two atomics, because the other half "
               "of its byte is "
               "not known to come from the next iteration of a parallel loop");
  Nibble nibble(b, store.getIndices());
  auto update = [&](Combiner combiner, Value bits) {
    AtomicOp::create(b, bits.getType(), combiner, bits, store.getArray(),
                     nibble.indices);
  };
  update(
      Combiner::And,
      b.bitXor(b.shiftLeft(b.integer(b.getI8Type(), kMask), nibble.shift), -1));
  update(Combiner::Or, b.shiftLeft(byte, nibble.shift));
  store.erase();
}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

static LogicalResult retype(TensorAtOp made) {
  MemRefType type = made.getType();
  tile::Builder b(made);
  SmallVector<int64_t> shape(type.getShape());
  SmallVector<int64_t> strides = type.getStridesAndOffset().first;
  SmallVector<int64_t *> halved = {&shape.back()};
  llvm::append_range(halved, llvm::make_pointer_range(llvm::drop_end(strides)));
  for (int64_t *count : halved) {
    if (strides.back() != 1 ||
        (ShapedType::isStatic(*count) && *count % 2 != 0))
      return made.emitOpError("needs dense rows of 4-bit elements that start "
                              "and end at whole bytes, found ")
             << type;
    if (ShapedType::isStatic(*count))
      *count /= 2;
  }
  for (OpOperand &stride : made.getDynamicStridesMutable())
    stride.set(b.div(stride.get(), 2));
  if (ShapedType::isDynamic(shape.back())) {
    OpOperand &size = *std::prev(made.getDynamicSizesMutable().end());
    size.set(b.div(size.get(), 2));
  }
  MemRefLayoutAttrInterface layout;
  if (!type.getLayout().isIdentity())
    layout = StridedLayoutAttr::get(type.getContext(), 0, strides);
  made.getTensor().setType(MemRefType::get(shape, b.getI8Type(), layout));
  return success();
}

/// What is left of 4-bit floats only moves their bits.
static void retype(Value value) {
  mlir::Builder b(value.getContext());
  Type type = value.getType();
  if (isa<SharedType, FragmentType>(type) && isOfPacked(type))
    value.setType(cast<ShapedType>(type).clone(b.getI8Type()));
  if (!isa<Float4E2M1FNType>(type))
    return;
  value.setType(b.getI4Type());
  if (auto constant = value.getDefiningOp<arith::ConstantOp>())
    constant.setValueAttr(reinterpret(constant.getValue(), b.getI4Type()));
}

/// Leaves only loads and stores on arrays of 4-bit elements.
static LogicalResult expandTileOp(Operation *op) {
  if (llvm::none_of(op->getOperandTypes(),
                    [](Type type) {
                      return isa<ShapedType>(type) && isOfPacked(type);
                    }) ||
      isa<LoadOp, StoreOp>(op))
    return success();
  if (auto copy = dyn_cast<CopyOp>(op); copy && !isManual(copy)) {
    expandToLoop(copy);
  } else if (auto fill = dyn_cast<FillOp>(op)) {
    expandToLoop(fill);
  } else if (isa<ReduceOp, ScanOp>(op)) {
    tile::Builder b(op);
    Value source = op->getOperand(0);
    Value wide = allocateFragment(
        op, b.getLoc(), cast<ShapedType>(source.getType()).getShape(),
        getWorkingType(cast<ShapedType>(op->getOperand(1).getType())));
    expandToLoop(CopyOp::create(b, source, wide));
    op->setOperand(0, wide);
  } else {
    return op->emitOpError("cannot take 4-bit elements; use their bytes");
  }
  return success();
}

static LogicalResult packElements(LaunchOp launch) {
  SetVector<Value> captured = getInputs(launch);
  for (Value value : captured)
    if (isPackedTensor(value.getType()))
      return emitError(
          value.getLoc(),
          "only a kernel can have a tensor of 4-bit elements; pass its "
          "bytes, and view them with 'tile.tensor_at'");
  for (Operation *op : collect<Operation *>(launch))
    if (failed(expandTileOp(op)))
      return failure();
  for (ParallelOp loop : collect<ParallelOp>(launch))
    Pairing(loop).run();
  for (Operation *op : collect<Operation *>(launch)) {
    if (auto load = dyn_cast<LoadOp>(op); load && isPacked(load.getType()))
      rewrite(load);
    else if (auto store = dyn_cast<StoreOp>(op);
             store && isPacked(store.getValue().getType()))
      rewrite(store);
  }
  for (TensorAtOp made : collect<TensorAtOp>(launch))
    if (isOfPacked(made.getType()) && failed(retype(made)))
      return failure();
  return success();
}

namespace {
struct PackElementsPass : tile::impl::PackElementsPassBase<PackElementsPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    SetVector<Operation *> functions;
    module.walk([&](Operation *op) {
      auto function = op->getParentOfType<FunctionOpInterface>();
      if (function && (llvm::any_of(op->getResultTypes(), isOfPacked) ||
                       llvm::any_of(op->getOperandTypes(), isOfPacked)))
        functions.insert(function);
    });
    functions.remove_if(std::not_fn(holdsLaunch));
    if (functions.empty())
      return markAllAnalysesPreserved();
    if (failed(forEachLaunch(module, Progress::Specialized, packElements)))
      return signalPassFailure();
    for (Operation *function : functions) {
      llvm::for_each(collect<Operation *>(function), expandConversion);
      function->walk([](Block *block) {
        llvm::for_each(block->getArguments(), [](Value each) { retype(each); });
        for (Operation &op : *block)
          llvm::for_each(op.getResults(), [](Value each) { retype(each); });
      });
    }
  }
};
} // namespace
