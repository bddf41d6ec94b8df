//===- Names.cpp - What messages call values and ops ----------------------===//

#include "Tile/Analysis/Names.h"

#include "Tile/Analysis/Accesses.h"
#include "Tile/Dialect/Internals.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace mlir::tile;

static std::string nameAllocation(Location loc, Type type) {
  if (auto named = dyn_cast<NameLoc>(loc))
    return "'" + named.getName().str() + "'";
  if (!isa<SharedType, FragmentType>(type))
    return "the tensor made at " + describePlace(loc);
  std::string name = "the ";
  for (int64_t extent : cast<ShapedType>(type).getShape())
    name += llvm::itostr(extent) + "x";
  return name + llvm::to_string(cast<ShapedType>(type).getElementType()) +
         (isa<SharedType>(type) ? " shared tile" : " fragment");
}

std::string tile::nameOf(Value value) {
  if (!value)
    return "unknown memory";
  auto [root, part] = Memory::of(value);
  if (auto argument = dyn_cast<BlockArgument>(root))
    if (auto function =
            dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp());
        function && argument.getOwner()->isEntryBlock()) {
      unsigned number = argument.getArgNumber();
      auto name = function.getArgAttrOfType<StringAttr>(number, kNameAttr);
      return "'" + (name ? name.str() : "arg" + llvm::utostr(number)) + "'";
    }
  auto type = dyn_cast<RingType>(root.getType());
  if (!type)
    return nameAllocation(root.getLoc(), root.getType());

  auto ring = root.getDefiningOp<RingOp>();
  SmallVector<std::string> names;
  for (auto [index, tile] : llvm::enumerate(type.getTiles()))
    if (part == Memory::kAllParts || std::cmp_equal(part, index))
      names.push_back(nameAllocation(
          ring ? ring.getLocOfTile(index) : root.getLoc(), tile));
  return llvm::join(names, " and ");
}

std::string tile::describeOp(Operation *op) {
  return "'" + op->getName().getStringRef().str() + "' at " +
         describePlace(op->getLoc());
}
