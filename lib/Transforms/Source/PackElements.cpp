//===- PackElements.cpp - Elements of four bits ---------------------------===//

#include "Float4.h"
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
// Accesses
//===----------------------------------------------------------------------===//

static Value emitByte(tile::Builder &b, Value element) {
  return b.resize(b.bitcast(element, b.getI4Type()), 8);
}

static Value emitElement(tile::Builder &b, Value byte, Type type) {
  return b.bitcast(b.resize(byte, kBits), type);
}

static Value emitByteLoad(tile::Builder &b, LoadOp load, Value array,
                          ValueRange indices) {
  TypedAttr pad;
  if (load.getPad()) {
    APInt bits =
        cast<IntegerAttr>(reinterpret(load.getPadAttr(), b.getI4Type()))
            .getValue();
    pad = b.getIntegerAttr(b.getI8Type(), APInt::getSplat(8, bits));
  }
  return LoadOp::create(b, b.getI8Type(), array, indices, pad);
}

/// Whether two iterations of `loop`, an even one and the next, take one path
/// through the branch or loop `op`.
static bool takesOnePath(Operation *op, ParallelOp loop) {
  SlopeAnalysis slopes(op, loop.getBody()->getArguments().back(), 2,
                       Trust::Checked);
  return isa<scf::IfOp, scf::ForOp>(op) && op->getNumResults() == 0 &&
         llvm::all_of(op->getOperands(),
                      [&](Value each) { return slopes.getSlope(each) == 0; });
}

/// Whether two such iterations together reach both halves of a byte.
static bool reachesPair(Operation *access) {
  auto loop = access->getParentOfType<ParallelOp>();
  if (!loop || loop.getLayout() || loop.getExtents().back() % 2 != 0)
    return false;
  for (Operation *op = access->getParentOp(); op != loop;
       op = op->getParentOp())
    if (!takesOnePath(op, loop))
      return false;
  SlopeAnalysis slopes(access, loop.getBody()->getArguments().back(), 2,
                       Trust::Checked);
  return slopes.isContiguous(getIndices(access).back()) &&
         llvm::all_of(getIndices(access).drop_back(),
                      [&](Value index) { return slopes.getSlope(index) == 0; });
}

/// A shared tile holds two elements in a byte if no store would need atomics.
static bool canBeDense(SharedOp tile) {
  SharedType type = tile.getType();
  return isOfPacked(type) && !type.getLayout() &&
         type.getShape().back() % 2 == 0 &&
         llvm::all_of(tile->getUsers(), [](Operation *user) {
           return isa<LoadOp>(user) || reachesPair(user);
         });
}

namespace {
/// The arrays that hold two elements in a byte.
class DenseArrays {
public:
  explicit DenseArrays(LaunchOp launch)
      : tiles(llvm::from_range,
              llvm::make_filter_range(collect<SharedOp>(launch), canBeDense)) {}

  bool contains(Value array) const {
    return isPackedTensor(array.getType()) ||
           tiles.contains(array.getDefiningOp<SharedOp>());
  }

  void halveTiles() const {
    for (SharedOp tile : tiles) {
      SmallVector<int64_t> shape(tile.getType().getShape());
      shape.back() /= 2;
      tile.getResult().setType(
          SharedType::get(shape, tile.getType().getElementType(), {}));
    }
  }

private:
  DenseSet<SharedOp> tiles;
};

/// Where an element of a dense array lies.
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
/// accesses of a dense array become one access of a byte.
class Pairing {
public:
  Pairing(ParallelOp loop, const DenseArrays &dense) : loop(loop), b(loop) {
    loop.walk([&](Operation *op) {
      if (isa<LoadOp, StoreOp>(op) &&
          dense.contains(getArrayOperand(op).get()) && reachesPair(op))
        pairs.insert(op);
    });
  }

  void run() {
    if (llvm::none_of(pairs, llvm::IsaPred<StoreOp>))
      return;
    SmallVector<int64_t> extents(loop.getExtents());
    extents.back() /= 2;
    b.parallel(extents, [&](ValueRange at) {
      for (auto [half, own] : llvm::enumerate(values)) {
        own.map(loop.getBody()->getArguments(), at);
        own.map(loop.getBody()->getArguments().back(),
                b.add(b.mul(at.back(), 2), static_cast<int64_t>(half)));
      }
      emit(*loop.getBody());
    });
    loop.erase();
  }

private:
  void emit(Block &block) {
    for (Operation &op : block) {
      b.setLoc(op.getLoc());
      if (pairs.contains(&op))
        emitPair(&op);
      else if (takesOnePath(&op, loop))
        emitOnce(op);
      else if (op.hasTrait<OpTrait::IsTerminator>())
        b.clone(op);
      else
        for (IRMapping &own : values)
          b.clone(op, own);
    }
  }

  void emitOnce(Operation &op) {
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

  void emitPair(Operation *access) {
    Value array = values[0].lookupOrDefault(getArrayOperand(access).get());
    auto at = llvm::map_to_vector(getIndices(access), [&](Value index) {
      return values[0].lookupOrDefault(index);
    });
    at = Nibble(b, at).indices;
    if (auto load = dyn_cast<LoadOp>(access)) {
      Value byte = bytes[load] = emitByteLoad(b, load, array, at);
      for (auto [own, shift] :
           llvm::zip_equal(values, std::array{int64_t{0}, kBits}))
        own.map(load.getResult(),
                emitElement(b, b.shiftRight(byte, shift), load.getType()));
      return;
    }
    Value element = cast<StoreOp>(access).getValue();
    Value byte = bytes.lookup(element);
    if (!byte) {
      Value low = emitByte(b, values[0].lookupOrDefault(element));
      Value high = emitByte(b, values[1].lookupOrDefault(element));
      byte = b.bitOr(low, b.shiftLeft(high, kBits));
    }
    StoreOp::create(b, byte, array, at);
  }

  ParallelOp loop;
  tile::Builder b;
  DenseSet<Operation *> pairs;
  std::array<IRMapping, 2> values;
  /// For each paired load, the byte that holds both its results.
  DenseMap<Value, Value> bytes;
};
} // namespace

static void rewrite(LoadOp load, bool isDense) {
  tile::Builder b(load);
  Value byte;
  if (isDense) {
    Nibble nibble(b, load.getIndices());
    byte = b.shiftRight(emitByteLoad(b, load, load.getArray(), nibble.indices),
                        nibble.shift);
  } else {
    byte = emitByteLoad(b, load, load.getArray(), load.getIndices());
  }
  IRRewriter(b).replaceOp(load, emitElement(b, byte, load.getType()));
}

static void rewrite(StoreOp store, bool isDense) {
  tile::Builder b(store);
  Value byte = emitByte(b, store.getValue());
  if (!isDense)
    return store.getValueMutable().assign(byte);
  remarkMissed(store.getLoc(), topic::kUpdates,
               "this store of 4 bits takes two atomics, because the other half "
               "of its byte is not known to come from the next iteration of a "
               "parallel loop");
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
  DenseArrays dense(launch);
  for (ParallelOp loop : collect<ParallelOp>(launch))
    Pairing(loop, dense).run();
  for (Operation *op : collect<Operation *>(launch)) {
    if (auto load = dyn_cast<LoadOp>(op); load && isPacked(load.getType()))
      rewrite(load, dense.contains(load.getArray()));
    else if (auto store = dyn_cast<StoreOp>(op);
             store && isPacked(store.getValue().getType()))
      rewrite(store, dense.contains(store.getArray()));
  }
  dense.halveTiles();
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
      llvm::for_each(collect<Operation *>(function), expandFloat4Conversion);
      function->walk([](Block *block) {
        llvm::for_each(block->getArguments(), [](Value each) { retype(each); });
        for (Operation &op : *block)
          llvm::for_each(op.getResults(), [](Value each) { retype(each); });
      });
    }
  }
};
} // namespace
