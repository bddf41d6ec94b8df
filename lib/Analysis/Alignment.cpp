//===- Alignment.cpp - The alignment of a tensor --------------------------===//

#include "Tile/Analysis/Alignment.h"

#include "Tile/Analysis/Integers.h"
#include "Tile/Dialect/Internals.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

/// The alignment of the rows of a dense tensor whose address is a multiple of
/// `bytes`.
static int64_t getRowAlignment(Operation *maker, MemRefType type,
                               ValueRange dynamicSizes, int64_t bytes) {
  int64_t limit = elementsIn(type, bytes);
  int64_t length = type.getShape().back();
  return bytesOf(type, ShapedType::isStatic(length)
                           ? std::gcd(length, limit)
                           : IntegerAnalysis(maker, Trust::Checked)
                                 .getDivisor(dynamicSizes.back(), limit));
}

/// In the identity layout, the view and its source are dense and start at one
/// address.
static bool isReshape(memref::ReinterpretCastOp view) {
  auto source = dyn_cast<MemRefType>(view.getSource().getType());
  return source && source.getLayout().isIdentity() &&
         view.getType().getLayout().isIdentity() &&
         view.getType().hasStaticShape();
}

int64_t tile::getAlignment(Value tensor) {
  if (auto workspace = tensor.getDefiningOp<WorkspaceOp>())
    return getRowAlignment(workspace, workspace.getType(),
                           workspace.getDynamicSizes(),
                           getChip(workspace).maxVectorBytes);
  if (auto made = tensor.getDefiningOp<TensorAtOp>();
      made && isTensorType(made.getBase().getType()) &&
      made.getType().getLayout().isIdentity())
    return getRowAlignment(
        made, made.getType(), made.getDynamicSizes(),
        std::max(getAlignment(made.getBase()), getAddressUnit(made.getType())));
  if (auto view = tensor.getDefiningOp<memref::ReinterpretCastOp>()) {
    // An outlined kernel puts each tensor together again from its parameters.
    if (view->getParentOp()->hasAttr("gpu.kernel"))
      return getAlignment(view.getSource());
    if (isReshape(view))
      return getRowAlignment(view, view.getType(), {},
                             getAlignment(view.getSource()));
  }
  if (auto argument = dyn_cast<BlockArgument>(tensor);
      argument && argument.getOwner()->isEntryBlock())
    if (auto function =
            dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp()))
      if (auto bytes = function.getArgAttrOfType<IntegerAttr>(
              argument.getArgNumber(), kAlignmentAttr))
        return bytes.getInt();
  return getAddressUnit(tensor.getType());
}
