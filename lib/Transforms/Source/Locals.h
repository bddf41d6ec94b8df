//===- Locals.h - What the passes on local arrays share ---------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_SOURCE_LOCALS_H
#define TILE_LIB_TRANSFORMS_SOURCE_LOCALS_H

#include "Tile/Dialect/Tile.h"

namespace mlir::tile {

/// Whether the array has one dimension and no views.
bool isFlat(LocalOp local);

/// Reports unless `root` is specialised, and all its local arrays are flat.
LogicalResult requireFlatLocals(Operation *root);

/// The flat local arrays that `op` stores to and does not hold, in the order of
/// their first stores.
SetVector<Value> findWrittenLocals(Operation *op);

/// The bits of a pad value as a constant of `type`, which is no narrower.
TypedAttr reinterpret(TypedAttr pad, Type type);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SOURCE_LOCALS_H
