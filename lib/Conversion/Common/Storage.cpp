//===- Storage.cpp - The memory behind a tile -----------------------------===//

#include "Tile/Conversion/Common/Storage.h"

#include "Tile/Analysis/Resources.h"
#include "Tile/Dialect/Internals.h"
#include "Tile/Support/Assert.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tile;

MemRefType tile::getSharedMemRefType(ArrayRef<int64_t> shape,
                                     Type elementType) {
  return MemRefType::get(
      shape, elementType, MemRefLayoutAttrInterface(),
      gpu::AddressSpaceAttr::get(elementType.getContext(),
                                 gpu::AddressSpace::Workgroup));
}

MemRefType tile::getStorageType(Type tile) {
  Type element = cast<ShapedType>(tile).getElementType();
  if (auto fragment = dyn_cast<FragmentType>(tile))
    return MemRefType::get(fragment.getLayout().getValue().getRegisterCount(),
                           element);
  return getSharedMemRefType(elementsIn(tile, getSharedBytes(tile)), element);
}

Value tile::getStorage(Builder &b, Value tile) {
  if (auto bridge = tile.getDefiningOp<UnrealizedConversionCastOp>())
    return bridge.getOperand(0);
  return UnrealizedConversionCastOp::create(b, getStorageType(tile.getType()),
                                            tile)
      .getResult(0);
}

void tile::setStorage(Builder &b, Value tile, Value storage) {
  for (Operation *user : llvm::make_early_inc_range(tile.getUsers()))
    if (isa<UnrealizedConversionCastOp>(user)) {
      user->replaceAllUsesWith(ValueRange(storage));
      user->erase();
    }
  tile.replaceAllUsesWith(
      UnrealizedConversionCastOp::create(b, tile.getType(), storage)
          .getResult(0));
}

Value tile::viewArena(Builder &b, Value byteOffset, MemRefType type) {
  MemRefType arenaType = getSharedMemRefType(0, b.getI8Type());
  auto module = b.getBlock()->getParent()->getParentOfType<gpu::GPUModuleOp>();
  if (!module.lookupSymbol(kArenaName)) {
    // A public declaration becomes dynamic shared memory that follows the
    // static barriers. `gpu.dynamic_shared_memory` would overlap them.
    auto top = OpBuilder::atBlockBegin(module.getBody());
    memref::GlobalOp::create(top, module.getLoc(), kArenaName,
                             /*sym_visibility=*/nullptr, arenaType,
                             /*initial_value=*/nullptr, /*constant=*/false,
                             top.getI64IntegerAttr(kArenaAlignment));
  }
  Value arena = memref::GetGlobalOp::create(b, arenaType, kArenaName);
  return memref::ViewOp::create(b, type, arena, byteOffset, ValueRange());
}

Value tile::getArenaOffset(Value tile) {
  auto bridge = tile.getDefiningOp<UnrealizedConversionCastOp>();
  auto view =
      bridge ? bridge.getOperand(0).getDefiningOp<memref::ViewOp>() : nullptr;
  return view ? view.getByteShift() : Value();
}

LogicalResult tile::lowerSlices(Operation *kernel) {
  for (SliceOp slice : collect<SliceOp>(kernel)) {
    Value start = getArenaOffset(slice.getSource());
    if (!start)
      return slice.emitOpError("needs a shared tile that the kernel allocates");
    Builder b(slice);
    auto origin = llvm::map_to_vector(
        slice.getOrigin(), [&](Value index) { return b.toI32(index); });
    auto whole = cast<SharedType>(slice.getSource().getType());
    Value offset = emitEncode(b, whole.getLayout().getValue().getDigits(),
                              origin, getAddressUnit(whole));
    setStorage(b, slice,
               viewArena(b, b.add(start, b.toIndex(offset)),
                         getStorageType(slice.getType())));
    slice.erase();
  }
  return success();
}

Value tile::emitVector(Builder &b, ValueRange elements) {
  return vector::FromElementsOp::create(
      b, VectorType::get(std::ssize(elements), elements.front().getType()),
      elements);
}

SmallVector<Value> tile::emitElements(Builder &b, Value run) {
  if (!isa<VectorType>(run.getType()))
    return {run};
  return vector::ToElementsOp::create(b, run).getElements();
}

Value tile::loadRun(Builder &b, Value memory, ValueRange indices,
                    int64_t length) {
  TILE_ASSERT(llvm::isPowerOf2_64(length), "a run is aligned to its length");
  if (length == 1)
    return memref::LoadOp::create(b, memory, indices);
  auto type = cast<MemRefType>(memory.getType());
  return vector::LoadOp::create(
      b, VectorType::get(length, type.getElementType()), memory, indices,
      /*nontemporal=*/false, llvm::Align(bytesOf(type, length)));
}

Value tile::readRegister(Builder &b, Value storage, int64_t number) {
  return memref::LoadOp::create(b, storage, b.index(number));
}

void tile::writeRegister(Builder &b, Value value, Value storage,
                         int64_t number) {
  memref::StoreOp::create(b, value, storage, b.index(number));
}

void tile::writeRegisters(Builder &b, ValueRange values, Value storage,
                          int64_t first) {
  if (values.size() == 1)
    return writeRegister(b, values.front(), storage, first);
  Value all = emitVector(b, values);
  vector::StoreOp::create(b, all, storage, b.index(first));
}

Value tile::emitThreadId(Builder &b) {
  return b.sub(b.toI32(gpu::ThreadIdOp::create(b, gpu::Dimension::x)),
               getFirstThread(b.getBlock()->getParent()));
}

Value tile::emitEncode(Builder &b, ArrayRef<Digit> digits,
                       ValueRange coordinates, int64_t unit) {
  Value number = b.i32(0);
  for (const Digit &digit : digits) {
    TILE_ASSERT(!digit.isReplica(), "registers and addresses have no replicas");
    Value position =
        b.rem(b.div(coordinates[digit.dim], digit.stride), digit.extent);
    number = b.add(number, b.mul(position, unit));
    unit *= digit.extent;
  }
  return number;
}

Value tile::emitSharedOffset(Builder &b, SharedType type,
                             ValueRange coordinates) {
  const SharedLayout &layout = type.getLayout().getValue();
  Value offset =
      emitEncode(b, layout.getDigits(), coordinates, getAddressUnit(type));
  return b.bitXor(offset, b.bitAnd(b.div(offset, SharedLayout::kSwizzleRows),
                                   layout.getSwizzleMask()));
}

Value tile::emitSharedIndex(Builder &b, SharedType type, ValueRange coordinates,
                            ArrayRef<int64_t> least) {
  const SharedLayout &layout = type.getLayout().getValue();
  SmallVector<Value> rest = coordinates;
  Coordinates known(rest.size(), 0);
  for (auto [dim, amount] : llvm::enumerate(least)) {
    known[dim] = amount - amount % layout.getPeriod(static_cast<int>(dim),
                                                    getElementBits(type));
    rest[dim] = b.sub(rest[dim], known[dim]);
  }
  Value index = b.div(emitSharedOffset(b, type, rest), getAddressUnit(type));
  return b.add(b.toIndex(index), encode(layout.getDigits(), known));
}
