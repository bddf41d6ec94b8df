//===- Types.cpp - The table of types -------------------------------------===//

#include "Tile/Runtime/Types.h"

#include <algorithm>

using namespace mlir;
using namespace mlir::tile;

static_assert(std::ranges::all_of(kTypes,
                                  [](const TypeInfo &row) {
                                    return &row == &kTypes[row.type];
                                  }),
              "Types.def must follow the order of TileType");

static bool isType(int64_t type) {
  return type >= 0 && type < std::ssize(kTypes);
}

const char *tile::getTypeName(int64_t type) {
  return isType(type) ? kTypes[type].name : "an unknown type";
}

int64_t tile::getTypeBytes(int64_t type) {
  return isType(type) ? kTypes[type].getBytes() : 1;
}
