//===- Tma.cpp - Tensor maps, and loads and stores by TMA -----------------===//

#include "Kernel.h"
#include "Tile/Analysis/Resources.h"
#include "Tile/Conversion/Common/Storage.h"
#include "Tile/Runtime/Calls.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"

using namespace mlir;
using namespace mlir::tile;

static nvgpu::TensorMapDescriptorType getDescriptorType(TensorMapType map) {
  auto swizzle = nvgpu::symbolizeTensorMapSwizzleKind(
      "swizzle_" + llvm::itostr(map.getSwizzle()) + "b");
  return nvgpu::TensorMapDescriptorType::get(
      map.getContext(), getSharedMemRefType(map.getBox(), map.getElementType()),
      swizzle.value_or(nvgpu::TensorMapSwizzleKind::SWIZZLE_NONE),
      nvgpu::TensorMapL2PromoKind::L2PROMO_128B,
      nvgpu::TensorMapOOBKind::OOB_ZERO,
      nvgpu::TensorMapInterleaveKind::INTERLEAVE_NONE);
}

void tile::lowerTensorMaps(Kernel &kernel) {
  gpu::GPUFuncOp function = kernel.getFunction();
  for (BlockArgument parameter : function.getArguments()) {
    auto map = dyn_cast<TensorMapType>(parameter.getType());
    if (!map)
      continue;
    Builder top(kernel.getWarp().getDefiningOp());
    parameter.setType(getDescriptorType(map));
    auto bridge = UnrealizedConversionCastOp::create(top, map, parameter);
    parameter.replaceAllUsesExcept(bridge.getResult(0), bridge);
    kernel.addToSetup([&](Builder &b) {
      nvgpu::TmaPrefetchOp::create(b, parameter, /*predicate=*/Value());
    });
  }
  function.setType(FunctionType::get(function.getContext(),
                                     function.front().getArgumentTypes(), {}));
}

/// TMA takes 32-bit coordinates. No mapped tensor has a size above
/// kMaxMappedSize, so a box whose coordinate does not fit touches nothing. Such
/// a box is moved to `outside`, which has the alignment that a first column
/// needs.
static Value clampCoordinate(tile::Builder &b, Value index, int64_t outside) {
  Value narrow = arith::IndexCastOp::create(b, b.getI32Type(), index);
  Value fits =
      b.equal(arith::IndexCastOp::create(b, b.getIndexType(), narrow), index);
  return b.select(fits, index, b.index(outside));
}

namespace {
/// The operands of one instruction.
struct Box {
  /// A store may not start at a negative coordinate.
  Box(tile::Builder &b, Value map, Value arenaOffset, ValueRange origin,
      bool isStore)
      : descriptor(map.getDefiningOp()->getOperand(0)) {
    for (Value index : llvm::reverse(origin))
      coordinates.push_back(clampCoordinate(
          b, index, isStore ? kMaxMappedSize : -kMaxMappedSize));
    memory = viewArena(
        b, arenaOffset,
        cast<nvgpu::TensorMapDescriptorType>(descriptor.getType()).getTensor());
  }

  Value descriptor;
  SmallVector<Value> coordinates;
  Value memory;
};
} // namespace

using BoxEmitter =
    function_ref<void(int64_t number, Value arenaOffset, ValueRange origin)>;

/// Cuts the tile at `arenaOffset` into the boxes of the op's tensor map.
template <typename Op>
static void forEachBox(tile::Builder &b, Op op, Value arenaOffset,
                       BoxEmitter emit) {
  SharedType tile = op.getTile().getType();
  int64_t elements = llvm::product_of(op.getMap().getType().getBox());
  ArrayRef<Digit> digits = tile.getLayout().getValue().getDigits();
  for (int64_t first = 0; first < countOf(digits); first += elements) {
    SmallVector<Value> origin = op.getOrigin();
    Coordinates corner =
        decode(digits, first, static_cast<int>(tile.getRank()));
    // A slice has the layout of its whole tile.
    if (!std::ranges::equal(corner, tile.getShape(), std::less()))
      continue;
    for (auto [dim, offset] : llvm::zip_equal(op.getAlong(), corner))
      origin[dim] = b.add(origin[dim], offset);
    emit(first / elements, b.add(arenaOffset, bytesOf(tile, first)), origin);
  }
}

void tile::emitTmaLoad(const OpBuilder &at, TmaLoadOp load, Value arenaOffset,
                       Mbarrier barrier) {
  Builder b(load.getLoc(), at);
  forEachBox(
      b, load, arenaOffset,
      [&](int64_t number, Value offset, ValueRange origin) {
        auto emit = [&](Value condition, Value receivers) {
          b.when(condition, [&] {
            Box box(b, load.getMap(), offset, origin, /*isStore=*/false);
            nvgpu::TmaAsyncLoadOp::create(b, box.memory, barrier.group,
                                          box.descriptor, box.coordinates,
                                          barrier.index, receivers,
                                          /*predicate=*/Value());
          });
        };
        if (std::optional<ArrayRef<int64_t>> ranks = load.getRanks()) {
          int64_t mask = 0;
          for (int64_t each : *ranks)
            mask |= int64_t{1} << each;
          Value rank = emitClusterRank(b);
          Value isFirst = b.equal(rank, ranks->front());
          emit(isFirst, b.integer(b.getI16Type(), mask));
          return emit(b.equal(b.bitAnd(b.shiftRight(b.i32(mask), rank), 1), 0),
                      Value());
        }
        Value isOwn = b.boolean(true);
        Value everyBlock;
        if (load.getMulticast()) {
          Value size = emitClusterSize(b);
          Value owner = b.bitAnd(b.sub(size, 1), number);
          isOwn = b.equal(owner, emitClusterRank(b));
          everyBlock = b.convertElements(
              b.sub(b.apply<arith::ShLIOp>(b.i32(1), size), 1), b.getI16Type());
        }
        emit(isOwn, everyBlock);
      });
}

void tile::emitTmaStore(Builder &b, Value map, Value arenaOffset,
                        ValueRange origin, bool adds) {
  Box box(b, map, arenaOffset, origin, /*isStore=*/true);
  if (!adds) {
    nvgpu::TmaAsyncStoreOp::create(b, box.memory, box.descriptor,
                                   box.coordinates,
                                   /*predicate=*/Value());
    return;
  }
  Value descriptor =
      UnrealizedConversionCastOp::create(
          b, LLVM::LLVMPointerType::get(b.getContext()), box.descriptor)
          .getResult(0);
  Value source = emitSharedPointer(
      b,
      b.toI32(memref::ExtractAlignedPointerAsIndexOp::create(b, box.memory)));
  auto coordinates = llvm::map_to_vector(
      box.coordinates, [&](Value index) { return b.toI32(index); });
  NVVM::CpAsyncBulkTensorReduceOp::create(
      b, descriptor, source, NVVM::TMAReduxKind::ADD, NVVM::TMAStoreMode::TILE,
      coordinates, /*l2CacheHint=*/Value());
}

static void lowerSignal(Kernel &kernel, SignalOp signal) {
  Value group = kernel.addMbarriers(/*arrivals=*/{1});
  Variable parity =
      kernel.addVariable(BoolAttr::get(signal.getContext(), false));
  for (Operation *user : llvm::make_early_inc_range(signal->getUsers())) {
    tile::Builder b(user);
    Mbarrier barrier{group, b.index(0)};
    if (auto load = dyn_cast<TmaLoadOp>(user)) {
      kernel.inFirstWarp(b, load, [&] {
        Kernel::inOneLane(b, [&] {
          barrier.arriveExpecting(b, getSharedBytes(load.getTile().getType()));
          emitTmaLoad(b, load, getArenaOffset(load.getTile()), barrier);
        });
      });
    } else {
      Value current = parity.get(b);
      barrier.wait(b, current);
      parity.set(b, b.bitXor(current, b.boolean(true)));
    }
    user->erase();
  }
  signal.erase();
}

static void lowerStore(Kernel &kernel, TmaStoreOp store) {
  tile::Builder b(store);
  auto emit = [&](int64_t, Value offset, ValueRange origin) {
    emitTmaStore(b, store.getMap(), offset, origin, /*adds=*/false);
  };
  kernel.inFirstWarp(b, store, [&] {
    Kernel::inOneLane(b, [&] {
      forEachBox(b, store, getArenaOffset(store.getTile()), emit);
      NVVM::CpAsyncBulkCommitGroupOp::create(b);
    });
  });
  store.erase();
}

LogicalResult tile::lowerTransfers(Kernel &kernel) {
  auto isElsewhere = [](Value operand) {
    return isa<SharedType>(operand.getType()) && !getArenaOffset(operand);
  };
  for (Operation *op : collect<Operation *>(kernel.getFunction()))
    if (isa<TmaLoadOp, TmaStoreOp>(op) &&
        llvm::any_of(op->getOperands(), isElsewhere))
      return op->emitOpError("needs a tile that the kernel allocates");
  for (SignalOp signal : collect<SignalOp>(kernel.getFunction()))
    lowerSignal(kernel, signal);
  for (TmaStoreOp store : collect<TmaStoreOp>(kernel.getFunction()))
    lowerStore(kernel, store);
  // A thread with no bulk async-group of its own does not wait.
  for (AwaitStoreOp await : collect<AwaitStoreOp>(kernel.getFunction())) {
    Builder b(await);
    NVVM::CpAsyncBulkWaitGroupOp::create(
        b, 0, /*read=*/await.getMap() ? UnitAttr() : b.getUnitAttr());
    await.erase();
  }
  return success();
}
