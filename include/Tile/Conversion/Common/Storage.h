//===- Storage.h - The memory behind a tile ---------------------*- C++ -*-===//
//
// A fragment is stored as a memref of one thread's registers, and a shared tile
// as a flat view of the arena, which is the block's shared memory. While a
// kernel is half lowered, casts join tiles to their storage.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_CONVERSION_COMMON_STORAGE_H
#define TILE_CONVERSION_COMMON_STORAGE_H

#include "Tile/Dialect/Builder.h"
#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

inline constexpr StringLiteral kArenaName = "shared_arena";

MemRefType getStorageType(Type tile);
Value getStorage(Builder &b, Value tile);
/// Makes every user of `tile` see `storage`.
void setStorage(Builder &b, Value tile, Value storage);

/// Views the arena from the index `byteOffset` on, declaring it if need be.
Value viewArena(Builder &b, Value byteOffset, MemRefType type);
MemRefType getSharedMemRefType(ArrayRef<int64_t> shape, Type elementType);
/// Where `tile` starts. Null unless its storage is a view of the arena.
Value getArenaOffset(Value tile);
/// Gives each slice its storage, once their sources have theirs.
LogicalResult lowerSlices(Operation *kernel);

Value emitVector(Builder &b, ValueRange elements);
/// The elements of a vector, or a scalar itself.
SmallVector<Value> emitElements(Builder &b, Value run);
/// Loads neighbours that are aligned to their size: a vector, or one scalar.
Value loadRun(Builder &b, Value memory, ValueRange indices, int64_t length);

Value readRegister(Builder &b, Value storage, int64_t number);
void writeRegister(Builder &b, Value value, Value storage, int64_t number);
/// Writes several registers as one vector, in which LLVM then keeps them.
void writeRegisters(Builder &b, ValueRange values, Value storage,
                    int64_t first);

/// The thread's number in its role, or else in its block, as an i32.
Value emitThreadId(Builder &b);
/// `encode` at run time, in i32, times `unit`.
Value emitEncode(Builder &b, ArrayRef<Digit> digits, ValueRange coordinates,
                 int64_t unit);
/// The offset in bytes of the element at the i32 `coordinates`, swizzled.
Value emitSharedOffset(Builder &b, SharedType type, ValueRange coordinates);
/// The same element's index in the storage. If the coordinates are known to be
/// at least `least`, most of that becomes a constant term, so that a thread's
/// accesses share a few address registers.
Value emitSharedIndex(Builder &b, SharedType type, ValueRange coordinates,
                      ArrayRef<int64_t> least);

} // namespace mlir::tile

#endif // TILE_CONVERSION_COMMON_STORAGE_H
