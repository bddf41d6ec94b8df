//===- FlattenLocals.cpp - Local arrays as rows without views -------------===//

#include "Locals.h"
#include "Tile/Analysis/Elements.h"
#include "Tile/Analysis/Integers.h"
#include "Tile/Dialect/Builder.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils/Prerequisites.h"

namespace mlir::tile {
#define GEN_PASS_DEF_FLATTENLOCALSPASS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// The number of the element in row-major order, which lies outside the array
/// if any index does.
static Value emitPosition(tile::Builder &b, Operation *access) {
  ValueRange indices = getIndices(access);
  ArrayRef<int64_t> shape = getArrayType(access).getShape();
  if (indices.size() <= 1)
    return indices.empty() ? b.index(0) : indices.front();
  Value position = b.linearize(indices, shape);
  for (auto [index, extent] : llvm::zip_equal(indices, shape))
    if (!IntegerAnalysis(access, Trust::Checked).isBelow(index, extent)) {
      Value isInside = b.less(index, extent);
      position = b.select(isInside, position, b.index(-1));
    }
  return position;
}

/// Makes all that uses `array`, or a view of it, use `row`.
static void redirect(Value array, TypedValue<LocalType> row) {
  Type element = row.getType().getElementType();
  for (Operation *user : llvm::to_vector(array.getUsers())) {
    tile::Builder b(user);
    if (auto store = dyn_cast<StoreOp>(user)) {
      Value position = emitPosition(b, store);
      StoreOp::create(b, b.bitcast(store.getValue(), element), row, position);
    } else if (auto load = dyn_cast<LoadOp>(user)) {
      auto flat = LoadOp::create(b, row, emitPosition(b, load));
      if (TypedAttr pad = load.getPadAttr())
        flat.setPadAttr(reinterpret(pad, element));
      load.replaceAllUsesWith(b.bitcast(flat, load.getType()));
    } else {
      redirect(cast<ViewOp>(user), row);
    }
    user->erase();
  }
}

static void flatten(LocalOp local) {
  tile::Builder b(local);
  int64_t count = local.getType().getNumElements();
  auto type =
      LocalType::get(b.getContext(), count, local.getType().getElementType());
  auto row = LocalOp::create(b, type, ValueRange());
  redirect(local, row.getArray());
  local.erase();
}

namespace {
struct FlattenLocalsPass
    : tile::impl::FlattenLocalsPassBase<FlattenLocalsPass> {
  void runOnOperation() override {
    if (failed(requireProgress(getOperation(), Progress::Simt)))
      return signalPassFailure();
    bool hasChanged = false;
    for (LocalOp local : collect<LocalOp>(getOperation())) {
      if (int64_t count = local.getType().getNumElements();
          count > kMaxElementsPerThread) {
        local.emitOpError("may have at most ")
            << kMaxElementsPerThread << " elements, found " << count;
        return signalPassFailure();
      }
      if (!isFlat(local)) {
        flatten(local);
        hasChanged = true;
      }
    }
    if (!hasChanged)
      markAllAnalysesPreserved();
  }
};
} // namespace
