//===- Tiles.cpp - The tiles that a launch ends up with -------------------===//

#include "Tiles.h"

#include "Tile/Analysis/Resources.h"
#include "Tile/Transforms/Utils/Prerequisites.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace mlir::tile;

static PlacedTile describe(Location loc, Type type) {
  auto shaped = cast<ShapedType>(type);
  auto named = dyn_cast<NameLoc>(loc);
  auto place = loc->findInstanceOf<FileLineColLoc>();
  StringRef name = named ? named.getName().getValue() : "";
  std::string title = named   ? name.str()
                      : place ? "for line " + llvm::utostr(place.getLine())
                              : "unnamed";
  title += ": ";
  for (int64_t extent : shaped.getShape())
    title += llvm::itostr(extent) + "x";
  return {title + llvm::to_string(shaped.getElementType()), name, shaped};
}

SmallVector<PlacedTile> tile::listTiles(LaunchOp launch) {
  SmallVector<PlacedTile> tiles;
  for (SharedOp op : collect<SharedOp>(launch)) {
    tiles.push_back(describe(op.getLoc(), op.getType()));
    tiles.back().offset = *getPlacement(op);
  }
  for (RingOp ring : collect<RingOp>(launch))
    for (auto [index, type] : llvm::enumerate(ring.getType().getTiles())) {
      tiles.push_back(describe(ring.getLocOfTile(index), type));
      tiles.back().offset =
          *getPlacement(ring) + getOffsetInSlot(ring.getType(), index);
      tiles.back().stages = ring.getType().getSlots();
    }
  llvm::sort(tiles, [](const PlacedTile &lhs, const PlacedTile &rhs) {
    return std::tie(lhs.offset, lhs.title) < std::tie(rhs.offset, rhs.title);
  });
  for (FragmentOp op : collect<FragmentOp>(launch))
    tiles.push_back(describe(op.getLoc(), op.getType()));
  return tiles;
}
