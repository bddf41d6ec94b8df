//===- ElementTypes.cpp - The table of types, as MLIR types ---------------===//

#include "Tile/Dialect/ElementTypes.h"

#include "Tile/Dialect/Tile.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tile;

const llvm::fltSemantics *tile::getFloatSemantics(TileType type) {
  switch (type) {
#define TILE_FLOAT(Name, Spelling, Bits, CType, DType, InArrays, Format)       \
  case TILE_##Name:                                                            \
    return &APFloat::Format();
#include "Tile/Runtime/Types.def"
  default:
    return nullptr;
  }
}

const TypeInfo *tile::findTypeInfo(Type type) {
  if (type.isIndex())
    return &kTypes[TILE_I64];
  auto real = dyn_cast<FloatType>(type);
  const auto *found = llvm::find_if(kTypes, [&](const TypeInfo &row) {
    return real ? getFloatSemantics(row.type) == &real.getFloatSemantics()
                : !row.isFloat && type.isSignlessInteger(row.bits);
  });
  return found == kTypes.end() ? nullptr : found;
}

bool tile::isElementType(Type type) {
  const TypeInfo *row = findTypeInfo(type);
  return isPacked(type) || (row && row->isInArrays && !type.isIndex());
}

bool tile::isFloat8(Type type) {
  return isa<FloatType>(type) && type.getIntOrFloatBitWidth() == 8 &&
         findTypeInfo(type);
}

bool tile::isPacked(Type type) {
  return type.isSignlessInteger(4) || isa<Float4E2M1FNType>(type);
}

std::string tile::listTypes(bool withScalars) {
  SmallVector<StringRef> names;
  for (const TypeInfo &row : kTypes)
    if (row.isInArrays || withScalars)
      names.push_back(row.name);
  names.append({"i4", "f4E2M1FN"});
  StringRef last = names.pop_back_val();
  return llvm::join(names, ", ") + " or " + last.str();
}
