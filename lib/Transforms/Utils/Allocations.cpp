//===- Allocations.cpp - Tiles that the compiler adds ---------------------===//

#include "Tile/Transforms/Utils/Allocations.h"

#include "Tile/Dialect/Internals.h"

using namespace mlir;
using namespace mlir::tile;

Value tile::allocateShared(LaunchOp launch, Location loc,
                           ArrayRef<int64_t> shape, Type elementType,
                           SharedLayoutAttr layout) {
  auto b = OpBuilder::atBlockBegin(launch.getBody());
  return SharedOp::create(b, loc, SharedType::get(shape, elementType, layout));
}

Value tile::allocateFragment(Operation *user, Location loc,
                             ArrayRef<int64_t> shape, Type elementType,
                             FragmentLayoutAttr layout) {
  auto b = OpBuilder::atBlockBegin(getTeamBody(user));
  return FragmentOp::create(b, loc,
                            FragmentType::get(shape, elementType, layout));
}

Value tile::allocateSharedLike(Operation *user, Value tile) {
  auto type = cast<ShapedType>(tile.getType());
  return allocateShared(user->getParentOfType<LaunchOp>(), user->getLoc(),
                        type.getShape(), type.getElementType());
}

void tile::dropLayout(Operation *op) {
  if (auto loop = dyn_cast<ParallelOp>(op))
    loop.removeLayoutAttr();
  if (auto fragment = dyn_cast<FragmentOp>(op))
    fragment.getResult().setType(FragmentType::get(
        fragment.getType().getShape(), fragment.getType().getElementType()));
}
