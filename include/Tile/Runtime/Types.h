//===- Types.h - The table of types -----------------------------*- C++ -*-===//

#ifndef TILE_RUNTIME_TYPES_H
#define TILE_RUNTIME_TYPES_H

#include "Tile-c/Runtime.h"

#include <array>

namespace mlir::tile {

/// A row of Types.def, which explains the fields.
struct TypeInfo {
  /// Of one value that is stored by itself.
  constexpr int64_t getBytes() const { return (bits + 7) / 8; }

  TileType type;
  const char *enumerator;
  const char *name;
  int64_t bits;
  const char *cType;
  const char *dtype;
  bool isInArrays;
  bool isFloat;
};

inline constexpr std::array kTypes = {
#define TILE_INTEGER(Name, ...)                                                \
  TypeInfo{TILE_##Name, "TILE_" #Name, __VA_ARGS__, false},
#define TILE_FLOAT(Name, Spelling, Bits, CType, DType, InArrays, Format)       \
  TypeInfo{TILE_##Name, "TILE_" #Name, Spelling, Bits,                         \
           CType,       DType,         InArrays, true},
#include "Tile/Runtime/Types.def"
};

/// These two also take a number that is no TileType, as a caller may pass.
const char *getTypeName(int64_t type);
int64_t getTypeBytes(int64_t type);

} // namespace mlir::tile

#endif // TILE_RUNTIME_TYPES_H
