//===- Slots.cpp - Stepping through a ring --------------------------------===//

#include "Tile/Conversion/Common/Slots.h"

#include "Tile/Analysis/Resources.h"
#include "Tile/Conversion/Common/Storage.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::tile;

Variable Variable::create(Builder &prologue, TypedAttr initial) {
  Variable variable{memref::AllocaOp::create(
      prologue, MemRefType::get({}, initial.getType()))};
  variable.set(prologue, prologue.constant(initial));
  return variable;
}

Value Variable::get(Builder &b) const {
  return memref::LoadOp::create(b, cell, ValueRange());
}

void Variable::set(Builder &b, Value value) const {
  memref::StoreOp::create(b, value, cell, ValueRange());
}

Value tile::emitNextSlot(Builder &b, RingOp ring, Value slot) {
  Value next = b.add(slot, 1);
  Value wraps = b.equal(next, ring.getType().getSlots());
  return b.select(wraps, b.i32(0), next);
}

Value tile::emitArenaOffset(Builder &b, RingOp ring, Value slot, size_t tile) {
  RingType type = ring.getType();
  return b.add(b.mul(slot, getSharedBytes(type) / type.getSlots()),
               ring.getOffsetAttr().getInt() + getOffsetInSlot(type, tile));
}

void tile::bindSlot(Builder &b, RingOp ring, Value slot, ValueRange tiles) {
  for (auto [number, tile] : llvm::enumerate(tiles))
    setStorage(b, tile,
               viewArena(b, emitArenaOffset(b, ring, slot, number),
                         getStorageType(tile.getType())));
}

void tile::lowerCopiedRing(Builder &prologue, RingOp ring) {
  Variable producer = Variable::create(prologue, prologue.getI32IntegerAttr(0));
  Variable consumer = Variable::create(prologue, prologue.getI32IntegerAttr(0));
  for (Operation *user : llvm::make_early_inc_range(ring->getUsers())) {
    Builder b(user);
    auto advance = [&](const Variable &cursor, ValueRange tiles) {
      Value slot = cursor.get(b);
      cursor.set(b, emitNextSlot(b, ring, slot));
      bindSlot(b, ring, b.toIndex(slot), tiles);
    };
    if (auto produce = dyn_cast<ProduceOp>(user)) {
      advance(producer, produce.getBody()->getArguments());
      b.getBlock()->getOperations().splice(b.getInsertionPoint(),
                                           produce.getBody()->getOperations());
    } else if (auto consume = dyn_cast<ConsumeOp>(user)) {
      advance(consumer, consume.getTiles());
    }
    user->erase();
  }
  ring.erase();
}
