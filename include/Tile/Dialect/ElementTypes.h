//===- ElementTypes.h - The table of types, as MLIR types -------*- C++ -*-===//

#ifndef TILE_DIALECT_ELEMENTTYPES_H
#define TILE_DIALECT_ELEMENTTYPES_H

#include "Tile/Runtime/Types.h"
#include "mlir/IR/BuiltinTypes.h"

namespace mlir::tile {

/// The table's row for `type`, or null. An `index` gets the row of i64.
const TypeInfo *findTypeInfo(Type type);
/// Null for an integer.
const llvm::fltSemantics *getFloatSemantics(TileType type);
/// Like "i8, i16 or f32", for messages. Types that only scalars can have are
/// left out unless `withScalars`.
std::string listTypes(bool withScalars);

} // namespace mlir::tile

#endif // TILE_DIALECT_ELEMENTTYPES_H
